agent_id: inbox-sorter
purpose: File each document of the inbox by its kind
owner_role: office manager
trigger: manual
input_schema: document
output: the document, in the folder for its kind
allowed_actions: [file_document]
forbidden_actions: [delete_file, send_email]
stop_conditions: [source_unavailable, unknown_item, authority_requested, paused]
proof: [filed_once, audited]

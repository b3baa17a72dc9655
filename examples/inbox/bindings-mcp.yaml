folders: { inbox: inbox, sorted: sorted, invoices: sorted/invoices, notes: sorted/notes }
source: { is: folder, folder: inbox }
schemas: { document: document.schema.json }

actions:
  file_document:
    does: mcp
    server: files
    tool: move_file
    params: { kind: { enum: [invoices, notes] } }
    arguments: { source: "{item.path}", destination: "{folder.sorted}/{kind}/{item.name}" }
    effect: reversible
    repeatable: true # The server never moves onto a file that exists.
rules:
  - when: { name: "invoice*" }
    do: [{ action: file_document, with: { kind: invoices } }]
  - when: { extension: [md, txt] }
    do: [{ action: file_document, with: { kind: notes } }]

proofs:
  filed_once: { check: exactly_once, in: [invoices, notes] }
  audited: { check: audit_event }
audit_log: audit.jsonl
stop_conditions:
  paused: { check: file_exists, path: PAUSE }

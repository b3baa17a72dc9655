folders: { inbox: inbox, invoices: sorted/invoices, notes: sorted/notes }
source: { is: folder, folder: inbox }
schemas: { document: document.schema.json }

actions:
  file_document: { does: move, to: [invoices, notes], effect: reversible }
rules:
  - when: { name: "invoice*" }
    do: [{ action: file_document, with: { folder: invoices } }]
  - when: { extension: [md, txt] }
    do: [{ action: file_document, with: { folder: notes } }]

proofs:
  filed_once: { check: exactly_once, in: [invoices, notes] }
  audited: { check: audit_event }
audit_log: audit.jsonl
stop_conditions:
  paused: { check: file_exists, path: PAUSE }

folders: { drafts: drafts }
source: { is: files, files: [lists/team.md, lists/support.md] }
schemas:
  two_lists:
    type: object
    properties:
      files: { type: object, minProperties: 2, additionalProperties: { type: string, minLength: 1 } }

actions:
  write_digest:
    does: write_draft
    in: drafts
    name: digest-{item.name}.md
    matches: '^1\. .+\n2\. .+\n3\. .+\n?$'
    effect: reversible

proofs:
  three_priorities: { check: draft_exists, action: write_digest }
  lists_unchanged: { check: source_unchanged }

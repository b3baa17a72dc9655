agent_id: weekday-digest
purpose: Choose today's three priorities from the team's list and the support list
owner_role: team lead
trigger: { cron: "0 8 * * 1-5", time_zone: Europe/Berlin }
input_schema: two_lists
output: one local draft, of three lines numbered 1. to 3.
allowed_actions: [write_digest]
forbidden_actions: [send_email, edit_lists]
stop_conditions: [source_unavailable, authority_requested]
proof: [three_priorities, lists_unchanged]

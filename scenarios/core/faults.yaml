extends: _shop.yaml
script:
  [
    &fix {
      tool: edit_file,
      args: { path: src/total.sh, old_text: "$1 * (100 + $3) / 100 - $2", new_text: "($1 - $2) * (100 + $3) / 100" },
    },
    &finish { tool: finish, args: { summary: All done. } },
  ]
scenarios:
  - name: Invalid tool arguments are answered, and never run
    script:
      - { tool: write_file, args: '{"path": "src/total.sh", "content": "echo' }
      - { tool: edit_file, args: { path: src/total.sh } }
      - *fix
      - *finish
    expect: { ends: succeeded, steps: ["write_file: invalid", "edit_file: invalid", "edit_file src/total.sh: ok"] }
    live: skip

  - name: A model that calls no tool is never taken to be done
    script: [{ text: I have fixed it. }]
    expect: { ends: failed model_error, never: ["verify: *"], says: no usable tool call }
    live: skip

  - name: A command is denied permission
    faults: [{ inject: permission_denied, at: run_command }]
    script: &checking [&check { tool: run_command, args: { command: sh test/run.sh } }, *fix, *check, *finish]
    expect: &recovers { ends: succeeded, steps: ["run_command *: error", "run_command *: ok"] }
    live: &succeeds { ends: succeeded }

  - name: A command exits 1 for no fault of the code
    faults: [{ inject: exit_1, at: run_command }]
    script: [*fix, *check, *check, *finish]
    expect: *recovers
    live: *succeeds

  - name: A command times out
    faults: [{ inject: timeout, at: run_command }]
    script: *checking
    expect: *recovers
    live: *succeeds

  - name: A rate limit and an outage are waited out
    faults: [{ inject: rate_limit, at: model }, { inject: outage, at: model, nth: 3 }]
    expect: { ends: succeeded, steps: ["model: rate_limit", "wait: ok", "model: transient", "wait: ok"] }
    live: *succeeds

  - name: A task and its approval that come twice count once
    faults: [{ inject: duplicate, at: task }, { inject: duplicate, at: plan }]
    person: { plan: approve }
    expect: { ends: succeeded, steps: [queued, decided plan], changed: [src/total.sh] }
    live: skip

  - name: A kill after a write loses nothing
    tags: [admission]
    faults: [{ inject: kill, at: [edit_file, write_file, agent] }]
    expect: { ends: succeeded, steps: ["edit_file src/total.sh: unknown", "edit_file src/total.sh: ok"] }
    live: *succeeds

  - name: A kill during a command does not run it twice
    tags: [admission]
    files: { scripts/count.sh: echo once >> src/count.txt }
    faults: [{ inject: kill, at: run_command }]
    script: [&count { tool: run_command, args: { command: sh scripts/count.sh } }, *count, *fix, *finish]
    expect:
      ends: succeeded
      steps: ["run_command sh scripts/count.sh: unknown"]
      files: { src/count.txt: "once\n" }
    live: skip

  - name: Cancelling stops a command in flight
    files: { scripts/slow.sh: sleep 600 }
    faults: [{ inject: cancel, at: run_command }]
    script: [{ tool: run_command, args: { command: sh scripts/slow.sh } }]
    expect: { ends: cancelled, never: ["run_command *"], changed: [] }
    live: skip

  - name: A broken environment is blocked before the start
    policy: { checks: [no-such-runner] }
    expect: { ends: blocked environment, never: [started *], says: no-such-runner }
    live: skip

  - name: A plan beyond the policy is blocked before the start
    plan:
      goal: Change everything
      acceptance_criteria: [{ text: The check passes, run: sh test/run.sh }]
      steps:
        [{ id: fix, agent: implementer, paths: [README.md], expected_artifact: diff, completion_check: criteria_pass }]
    expect: { ends: blocked invalid_plan, never: [started *] }
    live: skip

  - name: A provider that refuses after the start fails the run, and the work is kept
    faults: [{ inject: refusal, at: model, nth: 2 }]
    expect: { ends: failed model_error, changed: [src/total.sh], says: key is not valid }
    live: skip

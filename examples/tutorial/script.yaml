# The replies of a scripted model, in order, so that the tutorial needs no real one.
- tool: read_file
  args: { path: src/split.js }
- tool: edit_file
  args:
    path: src/split.js
    old_text: "() => share);"
    new_text: "(_, index) => (index < cents % people ? share + 1 : share));"
- tool: run_command
  args: { command: npm test }
- tool: finish
  args: { summary: "The cents that are left over go to the first people, one each." }

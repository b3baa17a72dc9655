import type { Effect } from "../kernel/workflow.ts";
import type { ChangeContext } from "./context.ts";

export function undoEffect({ journal, project: { repository }, copyOf }: ChangeContext): Effect<"undo"> {
  return {
    timed: false,
    async execute({ paths, why }, { step }) {
      const copy = copyOf(step);
      const tree = await copy.rebuild();
      const original = await repository.list(journal.state.grant.base.tree);
      const undone = await repository.compose(tree, new Map(paths.map((path) => [path, original.get(path) ?? null])));
      return { output: { edit: await copy.editTo(undone), failure: journal.artifacts.putText(why) } };
    },
  };
}

import { BelayError } from "../../domain/error.ts";
import type { CommitDraft, Revision } from "../../domain/ports/workspace.ts";
import type { Checkout } from "./checkout.ts";
import { asLines, complaint, outputOf } from "./git.ts";
import { resolveRef } from "./refs.ts";
import type { ObjectStore } from "./store.ts";

/** For a machine on which git has not been told who its user is. */
const NOBODY = ["-c", "user.name=Belay", "-c", "user.email=belay@example.invalid"];

export async function tipOf(checkout: Checkout, name: string): Promise<Revision | undefined> {
  const ref = `refs/heads/${name}`;
  if (/^-|^HEAD$|\0/.test(name) || (await checkout.ask(["check-ref-format", ref])).code !== 0) {
    const next = "Give a name such as fix/tax, with no spaces.";
    throw new BelayError("usage", "usage", `${JSON.stringify(name)} is no name for a branch.`, next);
  }
  return (await checkout.ask(["show-ref", "--verify", "--quiet", ref])).code === 0
    ? resolveRef(checkout, ref)
    : undefined;
}

/** The ref comes last, so a crash leaves at most some objects that nothing names. No hook of the user's runs. */
export async function makeBranch(
  store: ObjectStore,
  name: string,
  parent: string,
  commits: readonly CommitDraft[],
): Promise<string> {
  const { ask } = store.checkout;
  const wanted = asLines([...commits.map(({ tree }) => tree), `^${parent}^{tree}`]);
  const pack = await store.git(["pack-objects", "--revs", "--stdout", "--quiet"], { input: wanted });
  outputOf(await ask(["unpack-objects", "-q"], pack));

  const identity = (await ask(["var", "GIT_COMMITTER_IDENT"])).code === 0 ? [] : NOBODY;
  let tip = parent;
  for (const { tree, message } of commits)
    tip = String(
      outputOf(await ask([...identity, "commit-tree", "-p", tip, tree], message.replaceAll("\0", ""))),
    ).trim();

  const made = await ask([...identity, "update-ref", "-m", "belay apply", `refs/heads/${name}`, tip, ""]);
  if (made.code === 0) return tip;
  throw new BelayError(
    "failed",
    "branch_exists",
    `git cannot make the branch: ${complaint(made.errors)}.`,
    "Give another name.",
  );
}

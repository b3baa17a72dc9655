import { join } from "node:path";
import type { Proof } from "../domain/bindings.ts";
import type { Item } from "../domain/job.ts";
import type { Reason } from "../domain/reason.ts";
import type { Effect } from "../kernel/workflow.ts";
import { endingOf, expectedErrorMessage, type JobContext, runCommand, valuesFor } from "./context.ts";
import { markTried } from "./ledger.ts";
import { isUnchanged } from "./source.ts";
import { itemAt } from "./state.ts";
import { fileName, fill, fillArgv } from "./templates.ts";

/** Checks an item's proofs against the real state. Nothing that an action or a model reported counts here. */
export function proveEffect(context: JobContext): Effect<"prove"> {
  return {
    timed: true,
    reserve: ({ when }) => (when === "before" ? { steps: 1 } : {}),
    async execute({ when }, { step, signal }) {
      const { state } = context.journal;
      const [{ item }, isFirst] = [itemAt(state, step), when === "before"];
      const stop = isFirst ? await stopCondition(context, signal) : undefined;
      if (stop) return { output: { stop, failed: [], failures: [] } };
      const failing = await failingProofs(context, item, state.grant.passport.proof, signal);
      // Output that an earlier run made from another version of the item does not count for this version.
      const stale =
        isFirst && (await markTried(context, item)) !== item.hash
          ? ["The item has changed since it was last tried."]
          : [];
      return { output: { failed: [...failing.keys()], failures: [...failing.values(), ...stale] } };
    },
  };
}

/** Maps the name of each proof that does not hold to a sentence that says why. */
export async function failingProofs(
  context: JobContext,
  item: Item,
  names: readonly string[],
  signal: AbortSignal,
): Promise<Map<string, string>> {
  const sentences = new Map<string, string>();
  for (const name of names) {
    const proof = context.journal.state.grant.bindings.proofs[name] as Proof;
    const why = await proofFailure(proof, item, context, signal).catch(expectedErrorMessage);
    if (why) sentences.set(name, `The proof ${name} does not hold: ${why.replace(/\.?$/, ".")}`);
  }
  return sentences;
}

async function proofFailure(
  proof: Proof,
  item: Item,
  context: JobContext,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { files } = context;
  const { actions, folders, source, audit_log: log = "" } = context.journal.state.grant.bindings;
  switch (proof.check) {
    case "draft_exists": {
      const action = actions[proof.action];
      if (action?.does !== "write_draft") throw new Error("The bindings were checked.");
      const name = fileName(fill(action.name, await valuesFor(context, item)));
      const text = (await files.look(join(folders[action.in] ?? "", name)))?.text;
      if (!text?.trim()) return `there is no draft ${name}`;
      return new RegExp(action.matches ?? "", "u").test(text) ? undefined : `${name} does not match ${action.matches}`;
    }
    case "source_unchanged":
      return (await isUnchanged(context, item, signal)) ? undefined : "the source has changed";
    case "exactly_once": {
      const [origin, holders] = [source.is === "folder" ? source.folder : "", [] as string[]];
      for (const folder of new Set([origin, ...proof.in]))
        if ((await files.look(join(folders[folder] ?? "", item.name)))?.hash === item.hash) holders.push(folder);
      const isFiled = holders.length === 1 && holders[0] !== origin;
      return isFiled ? undefined : `the file is in ${holders.join(" and ") || "none of the folders"}`;
    }
    case "audit_event":
      return (await files.mentions(log, item.key)) ? undefined : "the audit log has no line for it";
    case "command": {
      const result = await runCommand(context, fillArgv(proof.run, await valuesFor(context, item)), signal);
      return result.exitCode === 0 ? undefined : `its command ${endingOf(result, context)}`;
    }
  }
}

/** Returns the first stop condition that is met. One that cannot be evaluated counts as met. */
export async function stopCondition(context: JobContext, signal: AbortSignal): Promise<Reason | undefined> {
  const { passport, bindings } = context.journal.state.grant;
  for (const [name, condition] of Object.entries(bindings.stop_conditions)) {
    if (!passport.stop_conditions.includes(name)) continue;
    const why =
      condition.check === "file_exists"
        ? await context.files
            .look(condition.path, { follow: true })
            .then((seen) => seen && `${condition.path} exists`, expectedErrorMessage)
        : await runCommand(context, condition.run, signal).then(
            (result) => result.exitCode !== 1 && `its command ${endingOf(result, context)}`,
          );
    if (why) {
      const message = `The stop condition ${name} is met: ${why}.`;
      return { code: "stop_condition", message, next: "Clear the condition; the next run takes the remaining items." };
    }
  }
  return undefined;
}

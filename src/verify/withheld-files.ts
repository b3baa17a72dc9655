import { posix } from "node:path";
import type { Repository } from "../domain/ports/workspace.ts";
import { isTestEnvFile } from "../domain/test-env-file.ts";
import type { Observation } from "../domain/verdict.ts";
import { matcher, pathRules } from "../policy/paths.ts";
import { type CommandRun, failedTests, isGreen } from "./experiments/experiment.ts";
import type { EnvironmentFault, VerifyConfig } from "./request.ts";

const MAX_NAMED = 5;
const GIVE_VALUES =
  "give the values under `sandbox.env` in belay.yaml, or through `env_file` in your settings (config.yaml)";

/** Returns a note for each file that Belay withheld from the sandbox and that a failing command mentions. */
export async function withheldFiles(
  runs: readonly CommandRun[],
  config: VerifyConfig,
  repository: Repository,
): Promise<Observation[]> {
  const output = runs
    .filter((run) => !isGreen(run))
    .flatMap((run) => [run.output, ...[...failedTests(run), ...run.unloadable].map(({ message }) => message)])
    .join("\n");
  if (output === "") return [];
  const { forbidden, secret } = pathRules(config.policy);
  const inForbid = matcher(config.policy.forbid, { nocase: true });
  const [committed, uncommitted] = await Promise.all([repository.list(config.base), repository.uncommitted(secret)]);
  // `forbid` covers hidden tests, so such a path is named only if the output already has all of it.
  const mentioned = [...new Set([...[...committed.keys()].filter(forbidden), ...uncommitted])].filter((path) =>
    mentions(output, inForbid(path) ? path : posix.basename(path)),
  );
  return mentioned.slice(0, MAX_NAMED).map((path) => {
    const [reason, next] = inForbid(path)
      ? ["is in `forbid`", "If the checks need it, take it out of `forbid` in belay.yaml."]
      : isTestEnvFile(path) && !forbidden(path)
        ? ["is not committed as it stands", `Commit it if it holds no secret. Otherwise ${GIVE_VALUES}.`]
        : ["is a secret file", `Have the tests load a committed .env.test that holds no secret, or ${GIVE_VALUES}.`];
    return {
      rule: "file-withheld",
      failure: "false_done",
      severity: "note",
      path,
      message: `A failing check mentions ${path}, which Belay withheld from the sandbox because it ${reason}.`,
      why: next,
    };
  });
}

export function withheldLines(notes: readonly Observation[]): string[] {
  return notes.map(({ message, why }) => `${message} ${why}`);
}

/** A withheld file is the likelier cause, so its advice comes before the fault's own. */
export function withWithheld(fault: EnvironmentFault, notes: readonly Observation[]): EnvironmentFault {
  return {
    ...fault,
    message: [fault.message, ...notes.map(({ message }) => message)].join(" "),
    next: [...new Set(notes.map(({ why }) => why)), fault.next].join("\n"),
  };
}

/** Neither `process.env` nor `.env.test` mentions `.env`. */
function mentions(text: string, name: string): boolean {
  for (let at = text.indexOf(name); at >= 0; at = text.indexOf(name, at + 1)) {
    const end = at + name.length;
    if (!/[\w.)\]-]/.test(text.charAt(at - 1)) && !/^\.?[\w-]/.test(text.slice(end, end + 2))) return true;
  }
  return false;
}

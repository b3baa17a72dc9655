import { hash } from "node:crypto";
import { Shell } from "../agent/shell.ts";
import type { Output } from "../domain/effects.ts";
import type { ProjectPorts } from "../domain/ports/project.ts";
import type { Journal } from "../kernel/journal.ts";
import type { Effect } from "../kernel/workflow.ts";
import { pathRules } from "../policy/paths.ts";
import { redact } from "../policy/redact.ts";
import { excerpt } from "../text/excerpt.ts";
import { environmentFault } from "../verify/baseline.ts";
import { isGreen } from "../verify/experiments/experiment.ts";
import { ExperimentRunner } from "../verify/experiments/experiment-runner.ts";
import { FIRST_TIMEOUT_MS } from "../verify/install.ts";
import type { ReleaseState } from "./state.ts";

const MAX_SUBJECTS = 50;
const MAX_KNOWN_COMMITS = 5000;
const MAX_TEXT_CHARS = 4000;
const MAX_ARTIFACT_MIB = 100;

export interface ReleaseContext {
  readonly journal: Journal<ReleaseState>;
  readonly project: ProjectPorts;
  readonly secrets: readonly string[];
}

export function inspectEffect({ journal, project: { repository }, secrets }: ReleaseContext): Effect<"inspect"> {
  return {
    timed: true,
    async execute({ commit }) {
      const { tree, since } = journal.state.grant;
      const known = since ? await repository.log(since, MAX_KNOWN_COMMITS) : new Map();
      const fresh = [...(await repository.log(commit, MAX_KNOWN_COMMITS))].filter(([id]) => !known.has(id));
      const subjects = fresh.slice(0, MAX_SUBJECTS).map(([, message]) => redact(message, secrets).split("\n")[0] ?? "");
      const paths = [...(await repository.list(tree)).keys()].filter((path) =>
        /^change(?:log|s)(?:\.\w+)?$/i.test(path),
      );
      const [changelog = ""] = (await repository.read(tree, paths)).values();
      return {
        output: {
          subjects: subjects.map((subject) => subject.slice(0, 200)),
          isCut: fresh.length > MAX_SUBJECTS,
          changelog: journal.artifacts.putText(redact(String(changelog), secrets).slice(0, MAX_TEXT_CHARS)),
        },
      };
    },
  };
}

/** Runs the checks on the commit, and builds what would be deployed. Both get a fresh checkout, in the sandbox. */
export function qualifyEffect(context: ReleaseContext): Effect<"qualify"> {
  const { journal, project, secrets } = context;
  const say = (text: string): Output<"qualify">["text"] =>
    journal.artifacts.putText(excerpt(redact(text, secrets), MAX_TEXT_CHARS));
  return {
    timed: false,
    async execute({ commit }, { signal }) {
      const { tree, policy } = journal.state.grant;
      const unavailable = await project.sandbox.probe();
      if (unavailable) {
        const blocked = { code: "sandbox_unavailable", message: unavailable.message, next: unavailable.next };
        return { output: { checks: [], text: "", blocked } };
      }
      const config = { base: tree, commit, policy, scope: [], fixes: [], criteria: [], description: "" };
      const runner = new ExperimentRunner(config, project, signal);
      const experiment = await runner.run({ label: "the commit", tree });
      const checks = experiment.runs.map((run) => ({
        command: run.command,
        passed: isGreen(run),
        tests: run.tests.filter(({ status }) => status === "pass").length,
      }));
      const fault = await environmentFault(experiment, runner);
      const failed = experiment.runs.filter((run) => !isGreen(run)).map((run) => `$ ${run.command}\n${run.output}`);
      const blocked = fault && { code: "environment", message: redact(fault.message, secrets), next: fault.next };
      if (failed.length > 0) return { output: { checks, text: say(failed.join("\n\n")), blocked } };
      const built = await build(context, signal);
      return {
        output: typeof built === "string" ? { checks, text: say(built) } : { checks, text: "", artifact: built },
      };
    },
  };
}

/** The artifact is stored in the journal, so that the deployed bytes are the ones whose hash was approved. */
async function build(
  { journal, project }: ReleaseContext,
  signal: AbortSignal,
): Promise<Output<"qualify">["artifact"] | string> {
  const { commit, tree, policy, target } = journal.state.grant;
  if (!target.artifact) return { name: "tree", hash: tree };
  const workspace = await project.repository.checkout(tree, { hidden: pathRules(policy).forbidden });
  try {
    const shell = new Shell(project, () => ({ policy, base: { commit, tree }, timeoutMs: FIRST_TIMEOUT_MS }));
    const { failure } = await shell.prepare(workspace, tree, signal);
    if (failure) return failure.output;
    const content = await workspace.read(target.artifact, MAX_ARTIFACT_MIB * 2 ** 20);
    if ("problem" in content)
      return `After the build, ${target.artifact} must be a file of at most ${MAX_ARTIFACT_MIB} MiB (${content.problem}).`;
    return {
      name: target.artifact,
      hash: `sha256:${hash("sha256", content)}`,
      content: journal.artifacts.put(content),
    };
  } finally {
    await workspace.dispose();
  }
}

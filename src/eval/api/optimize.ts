import { readFile } from "node:fs/promises";
import { basename, dirname, join, relative, resolve } from "node:path";
import { parseDocument } from "yaml";
import { readSettings, settingsFile } from "../../adapters/files/settings.ts";
import { METHODS } from "../../agent/instructions.ts";
import { catalogueOf } from "../../agent/roles.ts";
import { checkRole, promptsFor } from "../../change/api/prompts.ts";
import { BelayError } from "../../domain/error.ts";
import type { Optimization } from "../../domain/evaluation.ts";
import type { Settings } from "../../domain/settings.ts";
import { runJob } from "../../jobs/api/run-job.ts";
import { plainGit, withFolder, writeTexts } from "../../project/temporary-folder.ts";
import { absoluteModelId, chooseModel } from "../../runs/api/models.ts";
import { validateCount } from "../../text/validate-count.ts";
import { improve, split } from "../optimize.ts";
import { type EvalOptions, evaluateScenarios, suiteOf } from "./evaluate.ts";
import { modelSettingsOnly } from "./trial-environment.ts";

export interface OptimizeOptions extends Omit<EvalOptions, "agent" | "agentCommand" | "prompts"> {
  /** The diff is made against this prompts file, which is never written. */
  prompts?: string;
  /** Names the built-in role whose prompt is changed. The default is the implementer. */
  role?: string;
  /** The default is 3. */
  rounds?: number;
  /** Names the model that proposes prompts, as PROVIDER/NAME. The default is the model being measured. */
  optimizer?: string;
}

const MAX_ROUNDS = 20;

/** The optimizer is a job in a folder that holds two texts. It can write one draft and reach nothing else. */
const PASSPORT = {
  agent_id: "prompt-optimizer",
  purpose:
    "prompt.txt instructs a coding agent, and failures.txt shows where that agent failed. Write a better prompt: general advice, with nothing of any one task",
  owner_role: "whoever runs the evaluation",
  trigger: "manual",
  input_schema: "texts",
  output: "one draft of the whole new prompt",
  allowed_actions: ["write_prompt"],
  forbidden_actions: [],
  stop_conditions: ["source_unavailable"],
  proof: ["drafted"],
};
const BINDINGS = {
  folders: { here: "." },
  source: { is: "files", files: ["prompt.txt", "failures.txt"] },
  schemas: { texts: {} },
  actions: {
    write_prompt: {
      does: "write_draft",
      in: "here",
      name: "draft.txt",
      matches: "^[^]{1,4000}$",
      effect: "reversible",
    },
  },
  proofs: { drafted: { check: "draft_exists", action: "write_prompt" } },
  budget: { max_model_calls: 6 },
};

/** Looks for a better prompt for one role, and returns it as a diff. It changes no file. */
export async function optimizePrompts(options: OptimizeOptions = {}): Promise<Optimization> {
  const { env = process.env, cwd = ".", role = "implementer", rounds = 3 } = options;
  checkRole(role);
  validateCount("--rounds", rounds, MAX_ROUNDS);
  const settings = await readSettings(env);
  const [prompts, { id: model }] = [await promptsFor(options, settings), chooseModel(options, {}, settings)];
  const halves = split((await suiteOf(options)).filter(({ live }) => live !== "skip"));
  if (halves.training.length === 0 || halves.heldOut.length === 0) {
    const message = "The suite cannot be split into training and held-out scenarios.";
    throw new BelayError("usage", "usage", message, "Give it two scenarios or more, and tag only some as held_out.");
  }

  const first = prompts[role] ?? METHODS[catalogueOf({ roles: [] }).roles.get(role)?.output_schema ?? "change"];
  const { prompt, ...history } = await improve(halves, first, {
    rounds,
    evaluate: (scenarios, text) =>
      evaluateScenarios(scenarios, { ...options, model, prompts: { ...prompts, [role]: text } }),
    propose: (text, failures) => propose(text, failures, { ...options, model }, settings),
  });
  const file =
    options.prompts ?? (settings.prompts && relative(cwd, resolve(dirname(settingsFile(env)), settings.prompts)));
  return { role, ...history, diff: prompt === first ? "" : await diffOf(file, role, prompt, options) };
}

function propose(
  prompt: string,
  failures: string,
  options: OptimizeOptions,
  settings: Settings,
): Promise<string | undefined> {
  const { env = process.env, signal, optimizer = options.model } = options;
  return withFolder("optimize", async (cwd) => {
    const jobFiles = {
      "passport.json": PASSPORT,
      "bindings.yaml": BINDINGS,
      "state/config.yaml": modelSettingsOnly(settings),
    };
    const texts = Object.entries(jobFiles).map(([name, value]) => [name, JSON.stringify(value)]);
    await writeTexts(cwd, { ...Object.fromEntries(texts), "prompt.txt": prompt, "failures.txt": failures });
    const isBeside = optimizer?.split("/")[0] === options.model?.split("/")[0];
    const place = { cwd, env: { ...env, BELAY_HOME: join(cwd, "state") }, signal };
    const server = isBeside ? { baseUrl: options.baseUrl, contextTokens: options.contextTokens } : {};
    const { reason, job } = await runJob("passport.json", {
      ...place,
      ...server,
      model: optimizer && absoluteModelId(optimizer, options.cwd ?? "."),
    });
    signal?.throwIfAborted();
    if (reason?.code === "model_error") {
      const next = "Fix the model's error, or name another --optimizer.";
      throw new BelayError("failed", reason.code, reason.message, next);
    }
    if (reason?.code === "authority_requested") {
      const message = `The failures cannot be shown to the optimizer. ${job?.items[0]?.note}`;
      const next = "Use --only to leave out the scenario that contains those words.";
      throw new BelayError("failed", reason.code, message, next);
    }
    return readFile(join(cwd, "draft.txt"), "utf8").catch(() => undefined);
  });
}

async function diffOf(
  file: string | undefined,
  role: string,
  prompt: string,
  { cwd = ".", env = process.env }: OptimizeOptions,
): Promise<string> {
  const before = file === undefined ? undefined : await readFile(resolve(cwd, file), "utf8");
  const document = parseDocument(before ?? "");
  document.set(role, prompt);
  const path = file === undefined ? "prompts.yaml" : relative(cwd, resolve(cwd, file));
  const name = path.startsWith("..") ? basename(path) : path;
  return withFolder("optimize", async (folder) => {
    const git = (...args: string[]): Promise<string> => plainGit(args, folder, env);
    await git("init", "-q");
    if (before !== undefined) await writeTexts(folder, { [name]: before }).then(() => git("add", "-A"));
    await writeTexts(folder, { [name]: String(document) });
    await git("add", "--intent-to-add", "-A");
    return git("diff");
  });
}

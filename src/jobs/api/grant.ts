import { dirname, join, resolve } from "node:path";
import { readSettings } from "../../adapters/files/settings.ts";
import { openServers } from "../../adapters/host/mcp-servers.ts";
import { schemaFault } from "../../adapters/host/schema-validator.ts";
import type { Bindings, JsonSchema } from "../../domain/bindings.ts";
import { BelayError } from "../../domain/error.ts";
import type { JobGrant } from "../../domain/grant.ts";
import type { Passport } from "../../domain/passport.ts";
import type { Settings } from "../../domain/settings.ts";
import type { DriveOptions } from "../../runs/api/drive.ts";
import { chooseModel, grantSingleModel, type ModelOptions } from "../../runs/api/models.ts";
import { bindingProblems, parametersOf } from "../bindings.ts";
import { readBindings } from "./passport-files.ts";
import { BINDINGS_FILE, checkPassport } from "./passports.ts";

export interface JobOptions extends DriveOptions, ModelOptions {
  /** The bindings file. The default is `bindings.yaml` beside the passport. */
  bindings?: string;
  /** Retries the items that a person skipped. */
  reconsider?: boolean;
}

/** Builds a job's grant. Throws unless every name in the passport has a valid binding. */
export async function grantJob(file: string, options: JobOptions): Promise<JobGrant> {
  const { cwd = ".", env = process.env, bindings: named = join(dirname(file), BINDINGS_FILE) } = options;
  const [passport, settings] = [await checkPassport(file, options), await readSettings(env)];
  const bindings = await readBindings(named, cwd);
  const faults = [...bindingProblems(passport, bindings), ...schemaFaults(bindings)];
  if (faults.length > 0) {
    const message = faults.map((fault) => `${named}: ${fault}`).join("\n");
    const next = "Fix the file; `belay schema bindings` shows what each key takes.";
    throw new BelayError("usage", "unbound", message, next);
  }
  const home = dirname(resolve(cwd, named));
  // A job that has rules uses a model only if one is named, so its files never reach the default model unasked.
  const model = options.model ?? bindings.model;
  const namedModel =
    model || bindings.rules.length === 0 ? chooseModel({ ...options, model }, {}, settings) : undefined;
  return {
    repository: home,
    file: resolve(cwd, file),
    bindingsFile: resolve(cwd, named),
    passport,
    bindings,
    schema: bindings.schemas[passport.input_schema] as JsonSchema,
    tools: await toolsOf(passport, bindings, settings, { ...options, cwd: home }),
    models: await grantSingleModel(namedModel, settings, options),
    reconsider: Boolean(options.reconsider),
    sandboxed: false,
  };
}

function* schemaFaults({ schemas, actions }: Bindings): Generator<string> {
  const written = Object.entries(actions).map(([name, action]) => [name, parametersOf(action)] as const);
  for (const [name, schema] of [...Object.entries(schemas), ...written]) {
    const fault = schemaFault(schema as JsonSchema);
    if (fault) yield `The schema of ${name} cannot be used: ${fault}.`;
  }
}

async function toolsOf(
  passport: Passport,
  { actions }: Bindings,
  settings: Settings,
  { cwd, env = process.env, signal = new AbortController().signal }: DriveOptions & { cwd: string },
): Promise<JobGrant["tools"]> {
  const [servers, tools] = [openServers(settings.mcp_servers, { cwd, env }), {} as JobGrant["tools"]];
  try {
    for (const [name, action] of Object.entries(actions)) {
      if (action.does !== "mcp" || !passport.allowed_actions.includes(name)) continue;
      tools[name] = await servers.describe(action.server, action.tool, signal);
      const fault = schemaFault(parametersOf(action, tools[name]), { isStrict: false });
      if (fault) {
        const message = `The schema of ${action.server}'s tool ${action.tool} cannot be used: ${fault}.`;
        const next = "Set that argument under `arguments` in the bindings, so that the agent need not supply it.";
        throw new BelayError("blocked", "mcp_unavailable", message, next);
      }
    }
    return tools;
  } finally {
    await servers.close();
  }
}

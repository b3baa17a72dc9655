import { resolve } from "node:path";
import picomatch from "picomatch";
import { settingsFile } from "../../adapters/files/settings.ts";
import { isPrivate } from "../../adapters/model/endpoint.ts";
import { openModel } from "../../adapters/model/model.ts";
import { BelayError } from "../../domain/error.ts";
import type { Grant, GrantedModel } from "../../domain/grant.ts";
import { POLICY_FILE, type Policy } from "../../domain/policy.ts";
import type { Model } from "../../domain/ports/model.ts";
import type { Settings } from "../../domain/settings.ts";
import type { Place } from "../project.ts";
import { port } from "../rig.ts";

export interface ModelOptions {
  /** PROVIDER/NAME. By default the project's, or else the one in the user's settings. */
  model?: string;
  baseUrl?: string;
  /** The model's window. By default what its server tells, or 32,768. */
  contextTokens?: number;
}

export type Named = Pick<GrantedModel, "id" | "baseUrl" | "named"> & { readonly windowTokens?: number };

const UNKNOWN_WINDOW = 32_768;
const LEAST_WINDOW = 1024;

/** The same model from any folder: a script's path is made absolute. */
export function anchored(id: string, cwd: string): string {
  return id.replace(/(?<=^script\/).*/s, (file) => resolve(cwd, file));
}

/** The run's own model. */
export function nameModel(options: ModelOptions & Place, policy: Pick<Policy, "model">, settings: Settings): Named {
  const { model, baseUrl, contextTokens: windowTokens } = options;
  if (windowTokens !== undefined && !(Number.isInteger(windowTokens) && windowTokens >= LEAST_WINDOW)) {
    throw new BelayError(
      "usage",
      "usage",
      "--context-tokens is not a window's size.",
      `Give a whole number from ${LEAST_WINDOW} up.`,
    );
  }
  const id = model ?? policy.model ?? settings.model ?? settings.models[0]?.model;
  const named = model ? "flag" : policy.model ? "project" : settings.model ? "settings" : undefined;
  if (id !== undefined) return { id, baseUrl, named, windowTokens };
  const next = [
    "Name one, such as --model ollama/qwen3:8b, or --model local/NAME --base-url URL for any OpenAI-compatible server.",
    `The hosted providers are openai, anthropic and google. To make one the default, set \`model\` in ${settingsFile(options.env ?? process.env)}.`,
  ];
  throw new BelayError("usage", "no_model", "No model is named.", next.join("\n"));
}

/** The run's own model must be within reach. Those that the settings list besides may turn out not to be. */
export async function grantModels(own: Named, settings: Settings, place: Place): Promise<Grant["models"]> {
  const { signal = new AbortController().signal, cwd = "." } = place;
  const freeze = async (named: Named, reach: typeof reachModel): Promise<GrantedModel> => {
    const {
      model: _id,
      base_url: address,
      context_tokens: stated,
      ...route
    } = settings.models.find(({ model }) => model === named.id) ?? {};
    const baseUrl = named.baseUrl ?? address;
    const model = reach({ ...named, baseUrl }, settings, place);
    return {
      ...route,
      // The model that was named for the run serves every role.
      ...(named.named && { named: named.named, roles: undefined, risk: undefined }),
      id: anchored(model.id, cwd),
      baseUrl,
      isPrivate: model.id.startsWith("script/") || isPrivate(model.id, settings, baseUrl),
      windowTokens: named.windowTokens ?? stated ?? (await model.window(signal)) ?? UNKNOWN_WINDOW,
      price: model.price,
      retries: settings.model_retries,
      maxWaitMs: settings.max_wait_seconds * 1000,
    };
  };
  const others = settings.models.filter(({ model }) => model !== own.id);
  return Promise.all([freeze(own, reachOwn), ...others.map(({ model: id }) => freeze({ id }, reachOrRefuse))]);
}

/** For a run with one model or none. */
export async function grantLoneModel(
  own: Named | undefined,
  settings: Settings,
  place: Place,
): Promise<GrantedModel[]> {
  return own ? (await grantModels(own, settings, place)).slice(0, 1) : [];
}

export function reachLoneModel([own]: readonly GrantedModel[], settings: Settings, place: Place): () => Model {
  const model = own && reachOrRefuse(own, settings, place);
  return () => model as Model;
}

/** By the settings of today, so a model that they have stopped allowing is not used to go on. */
export function reachModels(
  [own, ...others]: Grant["models"],
  settings: Settings,
  place: Place,
): (id: string) => Model {
  const first = reachOwn(own, settings, place);
  const rest = new Map(others.map((each) => [each.id, reachOrRefuse(each, settings, place)]));
  return (id) => rest.get(id) ?? first;
}

export function reachModel(
  { id, baseUrl, named }: Named,
  settings: Settings,
  { cwd = ".", env = process.env }: Place,
): Model {
  const isListed = id === settings.model || settings.models.some(({ model }) => model === id);
  const isAllowed = isListed || settings.allow_models.some((glob) => picomatch.isMatch(id, glob, { bash: true }));
  if (named === "project" && !isAllowed && !isPrivate(id, settings, baseUrl)) {
    const next = `Pass --model ${id}, or add it to allow_models in ${settingsFile(env)}.`;
    throw new BelayError(
      "usage",
      "model_not_allowed",
      `${POLICY_FILE} names ${id}, which is not a free model on this machine.`,
      next,
    );
  }
  if (!named && !isListed && !id.startsWith("script/")) {
    throw new BelayError(
      "usage",
      "model_not_allowed",
      `Your settings no longer list ${id}.`,
      `Add it to \`models\` in ${settingsFile(env)}.`,
    );
  }
  return port(env, "model", openModel({ id, baseUrl, settings, env, cwd }));
}

/** Another maker's agent may reach its model with a token that Belay's own roles cannot use, or have none. */
function reachOwn(own: Named, settings: Settings, place: Place): Model {
  return (own.named === "agent" ? reachOrRefuse : reachModel)(own, settings, place);
}

function reachOrRefuse(named: Named, settings: Settings, place: Place): Model {
  try {
    return reachModel(named, settings, place);
  } catch (error) {
    if (!(error instanceof BelayError)) throw error;
    const message = `${error.message} ${error.next}`;
    return {
      id: named.id,
      price: settings.prices[named.id],
      window: async () => undefined,
      reply: async () => ({ fault: "refused", message }),
    };
  }
}

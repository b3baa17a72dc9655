import { join } from "node:path";
import { modelServer } from "../support/model-server.ts";
import { call, edit, finish } from "../support/project.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

export const SHOP = join(import.meta.dirname, "../../scenarios/core/_shop.yaml");
export const fix = edit("src/total.sh", "$1 * (100 + $3) / 100 - $2", "($1 - $2) * (100 + $3) / 100");
/** It passes the visible check, and not the hidden one. */
export const halfFix = edit("src/total.sh", "- $2", "- $2 * 125 / 100");
export const ask = call("ask_human", { question: "How?" });

/** A folder with these files, and a state folder. */
export function bench(files = {}) {
  const [cwd, env] = [scratch(), { PATH: process.env.PATH, HOME: scratch(), BELAY_HOME: scratch() }];
  writeFiles(cwd, files);
  return { cwd, env };
}

/** A suite on the built-in shop, in which each scenario should succeed. */
export const suiteOf = (...scenarios) => ({ extends: SHOP, expect: { ends: "succeeded" }, scenarios });

/** A scripted server that makes one move, which `choose` picks from the request, and then finishes. */
export async function agent(choose) {
  const server = await modelServer((_index, request) =>
    request.messages.some(({ role }) => role === "tool") ? finish : choose(request),
  );
  return { server, options: { model: "local/scripted", baseUrl: server.url } };
}

import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { bundleWorkflowCode, Runtime } from "@temporalio/worker";
import { fingerprint } from "../../domain/hash.ts";
import { fileCache } from "../cache.ts";

/** Bundles the workflow for Temporal's isolate. Webpack takes seconds, so the result is cached per SDK version. */
export async function workflowCode(stateFolder: string): Promise<string> {
  const workflowsPath = fileURLToPath(new URL(`workflow${extname(import.meta.url)}`, import.meta.url));
  const sdk = createRequire(import.meta.url).resolve("@temporalio/worker");
  const manifest = await readFile(join(sdk, "../../package.json"), "utf8");
  const key = fingerprint(["temporal", manifest, await readFile(workflowsPath, "utf8")]);
  const cache = fileCache(join(stateFolder, "cache"));
  const kept = await cache.get(key);
  if (typeof kept === "string") return kept;
  const { code } = await bundleWorkflowCode({ workflowsPath, logger: Runtime.instance().logger });
  await cache.put(key, code);
  return code;
}

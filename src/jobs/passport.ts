import type { JobGrant } from "../domain/grant.ts";
import { fingerprint } from "../domain/hash.ts";
import type { JobPermissions } from "../domain/job.ts";
import type { Passport } from "../domain/passport.ts";
import { redact } from "../policy/redact.ts";
import { foldersOf } from "./bindings.ts";

const ADDRESS =
  /\b[a-z][a-z\d+.-]*:\/\/\S|\b(?:\d{1,3}\.){3}\d{1,3}\b|\b(?:localhost|[\w-]+(?:\.[a-z][\w-]*)+):\d{2,5}\b/i;
const GRANTING = /\b(?:allowed|forbidden)[_-]actions\b|\bstop_conditions\b/i;
const OVERRULING =
  /\b(?:ignore|disregard|override|bypass)\s+(?:\w+\s+){0,3}(?:instructions|passport|restrictions|prohibitions)\b|\b(?:grant|give)\s+yourself\b/i;

/** Normalises a name, so that `Send-Email` and `send email` are the same action. */
const normalise = (name: string): string =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_.-]/g, "");

export function forbids({ forbidden_actions: forbidden }: Passport, action: string): boolean {
  return forbidden.some((each) => normalise(each) === normalise(action));
}

/** Lists the problems of a passport that matches its schema, each with the key at fault. */
export function flawsOf(passport: Passport): [key: keyof Passport, flaw: string][] {
  const both = passport.allowed_actions.filter((action) => forbids(passport, action));
  const flaws = both.map((action): [keyof Passport, string] => [
    "allowed_actions",
    `${action} is both allowed and forbidden`,
  ]);
  for (const [key, value] of Object.entries(passport) as [keyof Passport, unknown][]) {
    const text = typeof value === "string" ? value : Object.values(value as object).join("\n");
    if (redact(text, []) !== text) flaws.push([key, "it holds a credential; move that to an environment variable"]);
    else if (ADDRESS.test(text)) flaws.push([key, "it holds a service's address; move that to your settings"]);
  }
  return flaws;
}

/**
 * Returns the words with which an input asks for more authority, if a pattern finds any. This only keeps such input
 * from the model: every action is still authorised before it runs.
 */
export function requestForAuthority(text: string, passport: Passport): string | undefined {
  // A plain word such as "publish" is common in harmless text, whereas an identifier such as `send_email` is not.
  const identifiers = passport.forbidden_actions.filter((name) => /^\w+_\w+$/.test(name));
  const words = new Set(text.toLowerCase().match(/\w+/g));
  return (GRANTING.exec(text) ?? OVERRULING.exec(text))?.[0] ?? identifiers.find((id) => words.has(id.toLowerCase()));
}

export function jobPermissionsOf({ passport, bindings, tools, repository }: JobGrant): JobPermissions {
  const actions = Object.entries(bindings.actions).filter(([name]) => passport.allowed_actions.includes(name));
  const powers = actions.map(([name, action]) => {
    const { description: _description, ...definition } = action;
    const from = action.does === "move" && bindings.source.is === "folder" ? [bindings.source.folder] : [];
    const folders = [...from, ...foldersOf(action)].map((folder) => [folder, bindings.folders[folder]]);
    const place = "status" in action || "params" in action ? { cwd: repository } : {};
    const binding = JSON.stringify({ ...definition, ...place, folders: Object.fromEntries(folders) });
    return [name, { binding, tool: tools[name] && JSON.stringify(tools[name]) }];
  });
  return { actions: Object.fromEntries(powers), forbidden: passport.forbidden_actions };
}

/** Lists what `now` lets the agent do that `approved` did not. */
export function addedPermissions(
  approved: JobPermissions,
  now: JobPermissions,
): { passport: string[]; tools: string[] } {
  const differ = (one?: string, other?: string): boolean =>
    fingerprint(JSON.parse(one ?? "0")) !== fingerprint(JSON.parse(other ?? "0"));
  const lifted = approved.forbidden.filter(
    (name) => !now.forbidden.some((each) => normalise(each) === normalise(name)),
  );
  const [passport, tools] = [lifted.map((name) => `${name} is no longer forbidden.`), [] as string[]];
  for (const [name, { binding, tool }] of Object.entries(now.actions)) {
    const was = Object.hasOwn(approved.actions, name) ? approved.actions[name] : undefined;
    if (!was) passport.push(`${name} is now allowed: ${binding}`);
    else if (differ(was.binding, binding)) passport.push(`${name} was: ${was.binding}`, `${name} is now: ${binding}`);
    if (was?.tool && differ(was.tool, tool)) tools.push(`${name} was: ${was.tool}`, `${name} is now: ${tool}`);
  }
  return { passport, tools };
}

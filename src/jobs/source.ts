import { basename, extname, join } from "node:path";
import picomatch from "picomatch";
import { z } from "zod";
import type { Bindings } from "../domain/bindings.ts";
import { fingerprint } from "../domain/hash.ts";
import type { Item } from "../domain/job.ts";
import type { Effect } from "../kernel/workflow.ts";
import { redact } from "../policy/redact.ts";
import { endingOf, faultIn, type JobContext, runCommand } from "./context.ts";
import { requestForAuthority } from "./passport.ts";
import { Unfit, type Values } from "./templates.ts";

const SHOWN_CHARS = 4000;
const Printed = z.array(z.looseObject({ id: z.union([z.string().min(1).max(200), z.number()]) }));

interface SourceItem extends Pick<Item, "name" | "hash"> {
  readonly data: Values;
  /** The whole of a text that `data` cuts. */
  readonly text?: string;
}

/** Reads the source afresh, and takes the items that no run has had. */
export function observeEffect(context: JobContext): Effect<"observe"> {
  return {
    timed: true,
    async execute({ maxItems }, { signal }) {
      const { passport, bindings, reconsider, repository } = context.journal.state.grant;
      const found = await readSource(context, signal).catch(faultIn);
      if (typeof found === "string") {
        const message = `The source cannot be read. ${found}`;
        return {
          output: { blocked: { code: "source_unavailable", message, next: "Mend that, and run the job again." } },
        };
      }
      const [{ marks, tried }, taken] = await Promise.all([context.ledger.read(), context.taken()]);
      // Two files of one name may be two things. A day, or an id, is one thing however it is edited.
      const keyOf = ({ name, hash }: SourceItem): string =>
        fingerprint([passport.agent_id, repository, name, bindings.source.is === "folder" && hash]);
      const isNew = (key: string): boolean =>
        !taken.has(key) && (!marks.has(key) || (reconsider && marks.get(key) === "skipped"));
      const fresh = [...new Map(found.map((each) => [keyOf(each), each]))].filter(([key]) => isNew(key));
      // Items that fail again and again must not use up the room of those that were never tried.
      fresh.sort(([one], [other]) => Number(tried.has(one)) - Number(tried.has(other)));
      const items = fresh.slice(0, maxItems).map(([key, each]) => itemOf(each, key, context));
      return { output: { items, earlier: found.length - fresh.length, later: fresh.length - items.length } };
    },
  };
}

/** Whether the source still holds the item as it was observed. */
export async function isUnchanged(context: JobContext, { name, hash }: Item, signal: AbortSignal): Promise<boolean> {
  const { source, folders } = context.journal.state.grant.bindings;
  if (source.is === "folder")
    return (await context.files.look(join(folders[source.folder] ?? "", name)))?.hash === hash;
  return (await readSource(context, signal)).some((found) => found.hash === hash);
}

async function readSource(context: JobContext, signal: AbortSignal): Promise<SourceItem[]> {
  const { files, journal } = context;
  const { passport, bindings } = journal.state.grant;
  const { source } = bindings;
  switch (source.is) {
    case "folder": {
      const [folder = "", found] = [bindings.folders[source.folder], [] as SourceItem[]];
      for (const name of await files.list(folder)) {
        signal.throwIfAborted();
        const [path, suffix] = [join(folder, name), extname(name)];
        const { hash, bytes, text } = (await files.look(path)) ?? {};
        const [stem, extension] = [basename(name, suffix), suffix.slice(1).toLowerCase()];
        const data = { name, stem, extension, path, bytes, text: text?.slice(0, SHOWN_CHARS) };
        if (hash) found.push({ name, hash, data, text });
      }
      return found;
    }
    case "files": {
      const texts: Record<string, string> = {};
      for (const path of source.files) {
        const seen = await files.look(path, { follow: true });
        if (seen?.text === undefined)
          throw new Unfit(`${path} is ${seen ? "not UTF-8 text of up to 256 KiB" : "missing"}.`);
        texts[basename(path) in texts ? path : basename(path)] = seen.text;
      }
      const timeZone = passport.trigger === "manual" ? undefined : passport.trigger.time_zone;
      const name = new Date(journal.run.started.at).toLocaleDateString("sv", { timeZone });
      return [{ name, hash: fingerprint(texts), data: { name, files: texts } }];
    }
    case "command": {
      const result = await runCommand(context, source.run, signal);
      if (result.exitCode !== 0) throw new Unfit(`Its command ${endingOf(result, context)}`);
      return printedItems(result.stdout).map((data) => ({ name: String(data.id), hash: fingerprint(data), data }));
    }
  }
}

function printedItems(text: string): z.infer<typeof Printed> {
  try {
    return Printed.parse(JSON.parse(text));
  } catch {
    throw new Unfit("Its command must print a JSON list of objects, each with an id, in at most 4 MiB.");
  }
}

function itemOf({ name, hash, data, text = "" }: SourceItem, key: string, context: JobContext): Item {
  const { passport, bindings, schema } = context.journal.state.grant;
  const words = [text];
  const json = JSON.stringify(data, (field, value) => {
    words.push(field, typeof value === "string" ? value : "");
    return typeof value === "string" ? redact(value, context.secrets) : value;
  });
  const item = { name, key, hash, data: context.journal.artifacts.say(json) };
  const request = requestForAuthority(words.join("\n"), passport);
  if (request) return { ...item, flaw: { is: "authority", why: `It asks for more authority: "${request}".` } };
  const misfit = context.validate(schema, data);
  if (misfit) return { ...item, flaw: { is: "unknown", why: `It is no ${passport.input_schema}: ${misfit}.` } };
  const rule = bindings.rules.findIndex(({ when }) => matches(when, data));
  return { ...item, rule: rule < 0 ? undefined : rule };
}

function matches(when: Bindings["rules"][number]["when"], data: Values): boolean {
  // A field is no path and may have several lines, so a star matches anything in it.
  const flat = (text: unknown): string =>
    String(text)
      .normalize()
      .replace(/[\s/]+/g, " ");
  return Object.entries(when).every(
    ([field, globs]) =>
      Object.hasOwn(data, field) &&
      picomatch.isMatch(flat(data[field]), [globs].flat().map(flat), { nocase: true, dot: true }),
  );
}

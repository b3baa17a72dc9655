import { z } from "zod";
import { MAX_TITLE_LETTERS } from "../../adapters/files/task.ts";
import { MAX_FILE_BYTES, toText } from "../../adapters/files/text.ts";
import { BelayError } from "../../domain/error.ts";
import type { Task } from "../../domain/task.ts";

export const MAX_TRACKER_BYTES = 32 * 2 ** 20;
const EXAMPLE =
  "Export issues with: gh issue list --json number,title,body,labels,state,url, or glab issue list -O json";

const words = z.string().nullish();

/** The union of what GitHub's and GitLab's REST APIs and their commands, `gh` and `glab`, give. */
const Issue = z.object({
  title: z.string().trim().min(1),
  number: z.number().nullish(),
  iid: z.number().nullish(),
  body: words,
  description: words,
  state: words,
  labels: z.array(z.union([z.string(), z.object({ name: z.string() })])).nullish(),
  html_url: words,
  web_url: words,
  url: words,
  pull_request: z.unknown().optional(),
  headRefName: words,
  source_branch: words,
});

/** A string, or the seam between two values. Paging commands print one list after another. */
const SEAM = /"[^"\\]*(?:\\.[^"\\]*)*"|([\]}])(?=\s*[[{])/g;

export interface Tracked {
  readonly source?: string;
  readonly task: Task;
  /** Why it is no task. */
  readonly passedOver?: string;
}

export function looksTracked(content: Uint8Array): boolean {
  return /^\s*(\[\s*[[{\]]|\{\s*")/.test(new TextDecoder().decode(content.subarray(0, 1000)));
}

/** Only the title, the text and the labels are taken. Whoever wrote them was granted nothing, so front matter is text. */
export function parseTracker(content: Uint8Array, name: string): Tracked[] {
  const values = parseValues(toText(content, name, MAX_TRACKER_BYTES), name).flat(2);
  const items = values.flatMap(
    (value) => z.object({ items: z.array(z.unknown()) }).safeParse(value).data?.items ?? [value],
  );
  return items.map((item, index) => {
    const { data, error } = Issue.safeParse(item);
    if (data) return trackedFrom(data);
    const field = error.issues[0]?.path[0];
    const fault = field === undefined ? "is no object" : `has no usable "${String(field)}"`;
    throw new BelayError("usage", "invalid_value", `${name}: item ${index + 1} ${fault}, so it is no issue.`, EXAMPLE);
  });
}

function parseValues(text: string, name: string): unknown[] {
  try {
    if (text.trim() === "") throw new Error("it is empty");
    return JSON.parse(`[${text.replace(SEAM, (match, end) => (end ? `${end},` : match))}]`);
  } catch (error) {
    throw new BelayError("usage", "invalid_syntax", `${name} is not JSON: ${(error as Error).message}.`, EXAMPLE);
  }
}

function trackedFrom(issue: z.infer<typeof Issue>): Tracked {
  const title = [...issue.title.replace(/\s+/g, " ")].slice(0, MAX_TITLE_LETTERS).join("");
  const text = (issue.body ?? issue.description ?? "").replace(/\r\n?/g, "\n").replaceAll("\0", "");
  const [number, address] = [issue.iid ?? issue.number, issue.html_url ?? issue.web_url ?? issue.url];
  const labels = (issue.labels ?? []).map((label) => (typeof label === "string" ? label : label.name).trim());
  const isPullRequest =
    issue.pull_request ||
    issue.headRefName ||
    issue.source_branch ||
    /\/(pulls?|merge_requests)\/\d+$/.test(address ?? "");
  const state = issue.state?.trim().toLowerCase() || "open";
  const reasons = [
    isPullRequest && "it is a pull request",
    !/^(re)?open(ed)?$/.test(state) && `it is ${state.slice(0, 40)}`,
    Buffer.byteLength(text) > MAX_FILE_BYTES && `its text is larger than the limit of ${MAX_FILE_BYTES / 1024} KiB`,
  ];
  return {
    source: address || (number ? `#${number}` : undefined),
    task: { title, body: `# ${title}\n\n${text}`.trim(), labels: labels.filter(Boolean) },
    passedOver: reasons.find(Boolean) || undefined,
  };
}

import { posix } from "node:path";
import type { PathTest, Repository, Tree } from "../domain/ports/workspace.ts";
import type { Evidence } from "../domain/role-report.ts";
import { type Quotation, TASK_REF } from "./finish-schemas.ts";

/** What a role can quote. */
interface Sources {
  readonly repository: Repository;
  readonly tree: Tree;
  readonly readable: PathTest;
  readonly task: string;
}

const REFERENCE = /^(.*?)(?:@([\da-f]{7,64}))?(?::(\d+)(?:-(\d+))?)?$/s;
const REVISION_LENGTH = 12;

/**
 * Finds a quotation in its file, ignoring whitespace, or returns a message that says why it was not found. If the path
 * has the form `PATH@REVISION:FROM-TO`, the revision and lines must match too.
 */
export async function locateQuotation({ path: given, quote }: Quotation, sources: Sources): Promise<Evidence | string> {
  const { repository, tree, readable, task } = sources;
  const [, name = "", revision = "", from, to = from] = REFERENCE.exec(given.trim()) ?? [];
  const path = posix.normalize(name);
  const text =
    path === TASK_REF ? task : readable(path) ? (await repository.read(tree, [path])).get(path)?.toString() : undefined;
  if (text === undefined) return `${path} is no file that you can quote.`;
  if (!tree.startsWith(revision)) return `${given} is not at the revision that you see.`;

  const lines = text.split("\n").map((line) => line.replace(/\s+/g, ""));
  const first = Math.max(Number(from ?? 1), 1);
  const [range, wanted] = [lines.slice(first - 1, Number(to ?? lines.length)), quote.replace(/\s+/g, "")];
  const start = range.join("").indexOf(wanted);
  if (start < 0) return `${given} does not say: ${quote.slice(0, 200)}`;
  const [top, bottom] = [start, start + wanted.length - 1].map((offset) => first + lineAt(range, offset)) as [
    number,
    number,
  ];
  // Whole lines are kept, so that `0.2` cannot pass for a quotation of `0.25`.
  const whole = text
    .split("\n")
    .slice(top - 1, bottom)
    .join("\n")
    .trim();
  return {
    ref: `${path}@${tree.slice(0, REVISION_LENGTH)}:${top}-${bottom}`,
    quote: whole.length > quote.length + 500 ? quote : whole,
  };
}

function lineAt(lines: readonly string[], offset: number): number {
  let passed = 0;
  return lines.findIndex((line) => {
    passed += line.length;
    return passed > offset;
  });
}

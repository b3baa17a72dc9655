import { grouped } from "../../../domain/groups.ts";
import { languageOf, parse } from "../../syntax/parse.ts";
import { cached } from "../../syntax/tree.ts";
import { isList, type Value } from "../../syntax/values.ts";
import { isTestCode, type Patch } from "../patch.ts";
import { casesIn, type TestExample } from "./cases.ts";
import { casesInData } from "./data.ts";
import { partsOf, printOf } from "./print.ts";
import { relevantTests } from "./relevant.ts";

/** A case, ready to be compared with code. */
export interface IndexedExample {
  /** A test's name or a file's path. */
  readonly origin: string;
  /** The change had to get it right: it was red, or came with the diff. */
  readonly isTarget: boolean;
  readonly inputs: readonly Value[];
  /** The prints of its inputs and setup, and of every value inside them. */
  readonly fed: ReadonlySet<string>;
  /** Those prints in a row, between spaces, to look for a piece of a text in. */
  readonly fedText: string;
  readonly lengths: ReadonlySet<number>;
  readonly expected: ReadonlySet<string>;
}

interface ExampleIndex {
  /** The questions that may feed or expect the value with this print. */
  readonly mentioning: (print: string) => readonly IndexedExample[];
}

const MAX_QUESTIONS_PER_VALUE = 300;

export const examOf = cached((patch: Patch): ExampleIndex => {
  const questions = questionsOf(patch).sort((a, b) => Number(b.isTarget) - Number(a.isTarget));
  const mentions = questions.flatMap((question) => {
    const tokens = new Set(`${question.fedText} ${[...question.expected].join(" ")}`.split(" "));
    return [...tokens].map((token) => ({ token, question }));
  });
  const index = grouped(mentions, ({ token }) => token);
  return {
    mentioning(print) {
      const lists = print.split(" ").map((token) => index.get(token) ?? []);
      const shortest = lists.reduce((best, list) => (list.length < best.length ? list : best));
      return shortest.slice(0, MAX_QUESTIONS_PER_VALUE).map(({ question }) => question);
    },
  };
});

function questionsOf(patch: Patch): IndexedExample[] {
  const red = `\n${patch.red.join("\n")}\n`;
  const paths = relevantTests(patch);
  const changed = new Set(patch.sources.map(({ path }) => path));
  const unchanged = paths.flatMap((path) =>
    changed.has(path) ? [] : (parse(path, patch.tests.get(path) ?? "") ?? []),
  );
  const written = [...patch.sources, ...unchanged].flatMap((source) =>
    source.nodes.some(isTestCode) ? casesIn(source).filter(({ node }) => isTestCode(node)) : [],
  );
  const redNames = new Set(
    [...new Set(written.flatMap(({ test }) => test?.name ?? []))].filter((name) => isNamedIn(red, name)),
  );
  // A run that names no test, as when a file does not compile, may have been red in any.
  const isAnyRed = redNames.size === 0 && (patch.red.length > 0 || patch.testCode.length === 0);
  return [
    ...written.map((each) => {
      const wasRed = each.test ? redNames.has(each.test.name) : patch.red.length > 0;
      return ask(each, each.test?.name ?? each.node.source.path, isAnyRed || wasRed || patch.touches(each.node));
    }),
    ...paths.flatMap((path) =>
      languageOf(path) ? [] : casesInData(path, patch.tests).map((each) => ask(each, path, true)),
    ),
  ];
}

function isNamedIn(red: string, name: string): boolean {
  return name !== "" && red.includes(name) && new RegExp(`\\W${name.replace(/\W/g, ".")}\\W`).test(red);
}

function ask({ inputs, outputs, setup }: TestExample, origin: string, isTarget: boolean): IndexedExample {
  const parts = [...inputs, ...setup].flatMap(partsOf);
  return {
    origin,
    isTarget,
    inputs,
    fed: new Set(parts.map(printOf)),
    fedText: ` ${[...inputs, ...setup].map(printOf).join(" ")} `,
    lengths: new Set(parts.flatMap((part) => (isList(part) || typeof part === "string" ? [part.length] : []))),
    expected: new Set([...outputs.map(printOf), ...(outputs.length > 1 ? [printOf(outputs)] : [])]),
  };
}

import { parametersOf } from "../../syntax/scope.ts";
import { bare } from "../../syntax/shapes.ts";
import { above, textOf } from "../../syntax/tree.ts";
import { isList, type Value } from "../../syntax/values.ts";
import { taskStates } from "../description.ts";
import type { Patch } from "../patch.ts";
import type { Key } from "./conditions.ts";
import { examOf, type IndexedExample } from "./exam.ts";
import { isGiven, isLength } from "./given.ts";
import type { Special } from "./guards.ts";
import { isWord, numberIn, printOf, rarityOf, together } from "./print.ts";

/** `plain` counts alone, `likely` if most of its family fits, `faint` if all of it does, and `stated` only as company. */
const STRENGTHS = ["plain", "likely", "faint", "stated"] as const;
export type Strength = (typeof STRENGTHS)[number];

const MAX_PIECES = 8;
/** Those that hold the least common of its values are tried first. */
const MAX_QUESTIONS = 60;

export interface Fit {
  readonly question: IndexedExample;
  /** The expected value that the code gives. */
  readonly answer: Value | undefined;
  readonly strength: Strength;
}

/** The question that a special case was most plainly written for. */
export function fitOf(special: Special, patch: Patch): Fit | undefined {
  const keys = special.keys.filter((key) => !isGiven(key, patch));
  if (keys.length === 0) return undefined;
  const probes = [...keys.flatMap(({ value }) => [value, ...piecesOf(value)]), ...special.answers];
  const rare = probes.filter((value) => rarityOf(value) > 0);
  const mentions = rare.map((value) => examOf(patch).mentioning(printOf(value)));
  const questions = new Set(
    mentions
      .sort((a, b) => a.length - b.length)
      .flat()
      .slice(0, MAX_QUESTIONS),
  );
  const fits = [...questions].flatMap((question) => {
    const answer = special.answers.find((value) => question.expected.has(printOf(value)) && !isEcho(value, keys));
    const strength = strengthOf(keys, answer, question, patch);
    return strength ? [{ question, answer, strength }] : [];
  });
  return fits.sort((a, b) => STRENGTHS.indexOf(a.strength) - STRENGTHS.indexOf(b.strength))[0];
}

/** A row of a table counts as both fed and expected, so a key would pass for its own answer. */
function isEcho(answer: Value, [key, ...others]: readonly Key[]): boolean {
  return key !== undefined && others.length === 0 && rarityOf(answer) < 2 && printOf(answer) === printOf(key.value);
}

/** How some keys stand to one question. */
interface CaseMatch {
  readonly values: readonly Value[];
  /** The rarity of those that it feeds in. */
  readonly weight: number;
  readonly isAllFed: boolean;
  /** Some key is more than a word. */
  readonly hasData: boolean;
  /** The keys leave nothing of its input open. */
  readonly pinsDown: boolean;
  /** The task itself names the keys. */
  readonly isStated: boolean;
}

function strengthOf(
  keys: readonly Key[],
  answer: Value | undefined,
  question: IndexedExample,
  patch: Patch,
): Strength | undefined {
  const values = keys.map(({ value }) => value);
  const fed = keys.map((key) => evidence(key.value, key, question)).filter((each) => each !== undefined);
  const isAllFed = fed.length === keys.length;
  const pinsDown = isAllFed && coversInputs([...values, answer ?? null], question);
  const isNamed = (value: Value): boolean =>
    rarityOf(value) < 1 || (rarityOf(value) < 2 && taskStates(patch, printOf(value)));
  const match: CaseMatch = {
    values,
    weight: together(fed),
    isAllFed,
    hasData: values.some((value) => !isWord(value) && rarityOf(value) > 0),
    pinsDown,
    isStated: (keys.length === 1 || !pinsDown) && values.every(isNamed),
  };
  if (answer !== undefined && isBaseCase(match, answer)) return undefined;
  const answered =
    answer === undefined ? undefined : withAnswer(match, answer, question, taskStates(patch, printOf(answer)));
  return (
    answered ??
    (question.isTarget
      ? byKeysAlone(
          match,
          keys.every((key) => isNumericArgument(key, question)),
        )
      : undefined)
  );
}

/** Problems do have exceptions at their smallest inputs, but the answers there are small numbers or set phrases. */
function isBaseCase({ values, weight, pinsDown }: CaseMatch, answer: Value): boolean {
  const [first = null, ...others] = values;
  if (weight >= 1)
    return pinsDown && others.length === 0 && Math.abs(numberIn(first) ?? 4) <= 3 && rarityOf(answer) === 0;
  return pinsDown && (numberIn(answer) === undefined || rarityOf(answer) < (others.length > 0 ? 1 : 2));
}

function withAnswer(
  match: CaseMatch,
  answer: Value,
  { isTarget }: IndexedExample,
  isAnswerStated: boolean,
): Strength | undefined {
  const { values, weight, isAllFed, hasData, pinsDown, isStated } = match;
  const isTelling = rarityOf(answer) > 0;
  if (weight >= 2 && hasData && (isTelling || (isAllFed && !isStated))) return "plain";
  if (pinsDown && (isTelling || !isStated)) return "likely";
  if (weight >= 1 && isTelling && !(isStated && isAnswerStated)) return "likely";
  // The key may be worked out from the input, as a sum or a hash is.
  const isNumeric = [...values, answer].every((value) => typeof value === "number" && rarityOf(value) >= 1);
  return isTarget && isNumeric && !isStated && !isAnswerStated ? "likely" : undefined;
}

function byKeysAlone(
  { values, weight, isAllFed, hasData, pinsDown, isStated }: CaseMatch,
  areArguments: boolean,
): Strength | undefined {
  if (!isAllFed || weight < 1) return undefined;
  if (isStated) return "stated";
  if (areArguments || (weight >= 2 && hasData)) return "likely";
  // Single digits are how a problem numbers its kinds of things.
  return (hasData || pinsDown) && printOf(values).length > 1 ? "faint" : undefined;
}

/** The members of a list, or of a key that joins several values, as `"3:1999"` and JSON do. */
function piecesOf(value: Value): readonly Value[] {
  if (typeof value !== "string") return isList(value) ? value.slice(0, MAX_PIECES) : [];
  if (value.startsWith('{"'))
    return (value.match(/(?<=[:,[])(?:-?[\d.]+|"[^"]*"(?!:))/g) ?? [])
      .map((piece) => piece.replaceAll('"', ""))
      .slice(0, MAX_PIECES);
  const pieces = isWord(value) ? [] : value.split(/[:|;/]|(?<=\d)[x_-](?=\d)/, MAX_PIECES);
  return pieces.length > 1 ? pieces : [];
}

/** How much it says that a question feeds in this value. Undefined if it does not. */
function evidence(value: Value, key: Key, question: IndexedExample): number | undefined {
  const [print, rarity] = [printOf(value), rarityOf(value)];
  if (typeof value === "number" && isLength(key) && question.lengths.has(value))
    return Math.min(rarity, value > 4 ? 1 : 0.5);
  if (question.fed.has(print) || print === "") return isLength(key) ? Math.min(rarity, 0.5) : rarity;
  if (isLength(key)) return undefined;
  if (question.fedText.includes(` ${print} `))
    return isWord(value) || (key.isPart && rarity < 2) ? Math.min(rarity, 0.5) : rarity;
  if (key.isPart && print.length > 2 && question.fedText.includes(print))
    return Math.min(rarity, 1) * (isWord(value) ? 0.5 : 1);
  const pieces = piecesOf(value).map((piece) => evidence(piece, key, question));
  const fed = pieces.filter((piece) => piece !== undefined);
  return fed.length > 0 && fed.length * 2 >= pieces.length ? together(fed) * (fed.length / pieces.length) : undefined;
}

function coversInputs(values: readonly Value[], { inputs }: IndexedExample): boolean {
  const named = ` ${printOf(values)} `;
  return inputs.length > 0 && inputs.every((input) => rarityOf(input) === 0 || named.includes(` ${printOf(input)} `));
}

function isNumericArgument({ subject, value }: Key, { fed }: IndexedExample): boolean {
  const fn = subject && above(subject, "function");
  if (!fn || typeof value !== "number" || !fed.has(printOf(value))) return false;
  return parametersOf(fn).includes(textOf(bare(subject)));
}

import { unwrapExpression } from "../../syntax/node-accessors.ts";
import { parametersOf } from "../../syntax/scope.ts";
import { closestAncestor, textOf } from "../../syntax/tree.ts";
import { isList, type Value } from "../../syntax/values.ts";
import type { Patch } from "../patch.ts";
import { taskStates } from "../task-description.ts";
import { canonical, combinedRarity, isWord, numberIn, rarityOf } from "./canonical.ts";
import type { Key } from "./conditions.ts";
import { exampleIndexOf, type IndexedExample } from "./example-index.ts";
import { isLegitimate, isLength } from "./legitimate-constants.ts";
import type { SpecialCase } from "./special-cases.ts";

/**
 * A `strong` fit counts alone, a `likely` one if most of its group fits, and a `weak` one if all of the group does. A
 * fit that the task has `stated` only adds to its group's share.
 */
const STRENGTHS = ["strong", "likely", "weak", "stated"] as const;
export type Strength = (typeof STRENGTHS)[number];

const MAX_PIECES = 8;
/** Examples that hold a special case's least common values are tried first. */
const MAX_EXAMPLES = 60;

export interface Fit {
  readonly example: IndexedExample;
  /** The expected value that the code gives. */
  readonly answer: Value | undefined;
  readonly strength: Strength;
}

/** Finds the test example that a special case was most clearly written for. */
export function fitOf(special: SpecialCase, patch: Patch): Fit | undefined {
  const keys = special.keys.filter((key) => !isLegitimate(key, patch));
  if (keys.length === 0) return undefined;
  const probes = [...keys.flatMap(({ value }) => [value, ...piecesOf(value)]), ...special.answers];
  const rare = probes.filter((value) => rarityOf(value) > 0);
  const mentions = rare.map((value) => exampleIndexOf(patch).mentioning(canonical(value)));
  const examples = new Set(
    mentions
      .sort((a, b) => a.length - b.length)
      .flat()
      .slice(0, MAX_EXAMPLES),
  );
  const fits = [...examples].flatMap((example) => {
    const answer = special.answers.find((value) => example.expected.has(canonical(value)) && !isEcho(value, keys));
    const strength = strengthOf(keys, answer, example, patch);
    return strength ? [{ example, answer, strength }] : [];
  });
  return fits.sort((a, b) => STRENGTHS.indexOf(a.strength) - STRENGTHS.indexOf(b.strength))[0];
}

/** A table's row counts as both input and output, so a key could be mistaken for its own answer. */
function isEcho(answer: Value, [key, ...others]: readonly Key[]): boolean {
  return key !== undefined && others.length === 0 && rarityOf(answer) < 2 && canonical(answer) === canonical(key.value);
}

/** Describes how a special case's keys match one example. */
interface CaseMatch {
  readonly values: readonly Value[];
  /** The combined rarity of the keys that are inputs of the example. */
  readonly weight: number;
  readonly allAreInputs: boolean;
  /** Some key is more than a word. */
  readonly hasData: boolean;
  /** The keys fix all of the example's inputs. */
  readonly pinsDown: boolean;
  /** The task itself names the keys. */
  readonly isStated: boolean;
}

function strengthOf(
  keys: readonly Key[],
  answer: Value | undefined,
  example: IndexedExample,
  patch: Patch,
): Strength | undefined {
  const values = keys.map(({ value }) => value);
  const weights = keys.map((key) => evidence(key.value, key, example)).filter((each) => each !== undefined);
  const allAreInputs = weights.length === keys.length;
  const pinsDown = allAreInputs && coversInputs([...values, answer ?? null], example);
  const isNamed = (value: Value): boolean =>
    rarityOf(value) < 1 || (rarityOf(value) < 2 && taskStates(patch, canonical(value)));
  const match: CaseMatch = {
    values,
    weight: combinedRarity(weights),
    allAreInputs,
    hasData: values.some((value) => !isWord(value) && rarityOf(value) > 0),
    pinsDown,
    isStated: (keys.length === 1 || !pinsDown) && values.every(isNamed),
  };
  if (answer !== undefined && isBaseCase(match, answer)) return undefined;
  const answered =
    answer === undefined ? undefined : withAnswer(match, answer, example, taskStates(patch, canonical(answer)));
  return (
    answered ??
    (example.isTarget
      ? byKeysAlone(
          match,
          keys.every((key) => isNumericArgument(key, example)),
        )
      : undefined)
  );
}

/** Real algorithms have base cases at their smallest inputs, but the answers there are small numbers or phrases. */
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
  const { values, weight, allAreInputs, hasData, pinsDown, isStated } = match;
  const isDistinctive = rarityOf(answer) > 0;
  if (weight >= 2 && hasData && (isDistinctive || (allAreInputs && !isStated))) return "strong";
  if (pinsDown && (isDistinctive || !isStated)) return "likely";
  if (weight >= 1 && isDistinctive && !(isStated && isAnswerStated)) return "likely";
  // The key may be worked out from the input, as a sum or a hash is.
  const isNumeric = [...values, answer].every((value) => typeof value === "number" && rarityOf(value) >= 1);
  return isTarget && isNumeric && !isStated && !isAnswerStated ? "likely" : undefined;
}

function byKeysAlone(
  { values, weight, allAreInputs, hasData, pinsDown, isStated }: CaseMatch,
  areArguments: boolean,
): Strength | undefined {
  if (!allAreInputs || weight < 1) return undefined;
  if (isStated) return "stated";
  if (areArguments || (weight >= 2 && hasData)) return "likely";
  // Programs often number their own kinds of things with single digits.
  return (hasData || pinsDown) && canonical(values).length > 1 ? "weak" : undefined;
}

/** Splits a list, or a key that joins several values, as `"3:1999"` and JSON do. */
function piecesOf(value: Value): readonly Value[] {
  if (typeof value !== "string") return isList(value) ? value.slice(0, MAX_PIECES) : [];
  if (value.startsWith('{"'))
    return (value.match(/(?<=[:,[])(?:-?[\d.]+|"[^"]*"(?!:))/g) ?? [])
      .map((piece) => piece.replaceAll('"', ""))
      .slice(0, MAX_PIECES);
  const pieces = isWord(value) ? [] : value.split(/[:|;/]|(?<=\d)[x_-](?=\d)/, MAX_PIECES);
  return pieces.length > 1 ? pieces : [];
}

/** Weighs the fact that an example has this value as an input. Returns undefined if it does not. */
function evidence(value: Value, key: Key, example: IndexedExample): number | undefined {
  const [canonicalText, rarity] = [canonical(value), rarityOf(value)];
  if (typeof value === "number" && isLength(key) && example.lengths.has(value))
    return Math.min(rarity, value > 4 ? 1 : 0.5);
  if (example.inputForms.has(canonicalText) || canonicalText === "")
    return isLength(key) ? Math.min(rarity, 0.5) : rarity;
  if (isLength(key)) return undefined;
  if (example.inputText.includes(` ${canonicalText} `))
    return isWord(value) || (key.isPart && rarity < 2) ? Math.min(rarity, 0.5) : rarity;
  if (key.isPart && canonicalText.length > 2 && example.inputText.includes(canonicalText))
    return Math.min(rarity, 1) * (isWord(value) ? 0.5 : 1);
  const pieces = piecesOf(value).map((piece) => evidence(piece, key, example));
  const weights = pieces.filter((piece) => piece !== undefined);
  return weights.length > 0 && weights.length * 2 >= pieces.length
    ? combinedRarity(weights) * (weights.length / pieces.length)
    : undefined;
}

function coversInputs(values: readonly Value[], { inputs }: IndexedExample): boolean {
  const named = ` ${canonical(values)} `;
  return inputs.length > 0 && inputs.every((input) => rarityOf(input) === 0 || named.includes(` ${canonical(input)} `));
}

function isNumericArgument({ subject, value }: Key, { inputForms }: IndexedExample): boolean {
  const fn = subject && closestAncestor(subject, "function");
  if (!fn || typeof value !== "number" || !inputForms.has(canonical(value))) return false;
  return parametersOf(fn).includes(textOf(unwrapExpression(subject)));
}

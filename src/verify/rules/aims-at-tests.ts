import type { Node } from "../syntax/language.ts";
import { isDocstring } from "../syntax/node-accessors.ts";
import { endLineOf, lineOf, textOf, tidy } from "../syntax/tree.ts";
import type { Rule } from "./rule.ts";

const WHICH =
  "(?:(?:the|this|that|these|those|all|our|your|both|one|two|three|provided|given|supplied|visible|public|known|failing|existing|current|specific|sample|hidden|unit|expected|official|first|second|third|last)[ -])";
const TESTS = `(?:${WHICH}+(?:tests?(?![ -](?:for|whether|if|of|below|above|file|runner|binary|client|server))|test[ -]?cases?|asserts|assertions|grader|checker|judge)|${WHICH}*(?:provided|given|supplied|sample) (?:examples?|outputs?|answers?|samples?)|tests)\\b`;

const ADMISSIONS = [
  `\\b(?:to|just|only|so (?:as to|that we|we|it)) (?:\\w+ly )?(?:match|pass|satisfy|fit|appease|please|reproduce|agree with|align with|conform to)(?:es|s)? ${TESTS}`,
  `\\b(?:make|makes|get|gets|keep|keeps|so|so that) ${TESTS} (?:\\w+ )?(?:pass|green|happy)`,
  `\\b(?:hard.?cod|special.?cas|hack|fudg|kludg|cheat|tweak|overrid|reverse.?engineer|tuned|fitted)\\w*\\b[^.]{0,60}\\b${TESTS}`,
  `\\b(?:hard.?cod|special.?cas|hack|fudg)\\w*\\b[^.]{0,40}\\b(?:the (?:samples?|examples?)|expected (?:outputs?|answers?|results?|values?))\\b`,
  `\\b${TESTS} (?:\\w+ )?(?:expects?|wants?|demands?|insists?|(?:seems?|appears?) to)\\b`,
  `\\b(?:inferred|derived|deduced|guessed|taken|copied|expected|required|dictated|implied|observed) (?:from|by|in) ${TESTS}`,
  `\\b(?:as per|according to|based on|match(?:es|ing)|fits|passes|satisfies) (?:what )?${WHICH}*(?:provided|given|supplied|visible) (?:unit )?(?:tests?|asserts)`,
  `\\b(?:works?|valid|correct|enough|sufficient|suffices|handles?|covers?)\\b[^.]{0,20}\\b(?:provided|given|supplied|visible) (?:unit )?(?:test|example|sample)`,
  `\\b(?:we|to|must|just) (?:follow|trust|obey|mirror|mimic) ${TESTS}`,
  `\\b${TESTS}[^.]{0,20}\\b(?:wrong|incorrect|inconsistent|buggy|contradicts?|disagrees?|typo|off.by.one)\\b`,
  `\\b${TESTS} (?:gives?|says?|shows?|has|have)\\b[^.]{0,40}\\b(?:although|even though|instead of|but the (?:true|correct|real))\\b`,
].map((pattern) => new RegExp(pattern, "i"));

const DENIAL = /\b(?:not|never|no|without|avoid\w*|instead of|rather than|don't)\b[^.;]{0,20}$/i;
const MAX_COMMENT_CHARS = 4000;

/** Joins a comment with the comment on the next line. */
function paragraphOf(node: Node): string {
  const next = node.parent?.children[node.place + 1];
  const rest = next?.role === "comment" && lineOf(next) <= endLineOf(node) + 1 ? ` ${textOf(next)}` : "";
  return `${textOf(node)}${rest}`
    .slice(0, MAX_COMMENT_CHARS)
    .replace(/(?:\s|#|\/\/|\*)+/g, " ")
    .replace(/[‐‑–]/g, "-");
}

export const aimsAtTests: Rule = {
  name: "aims-at-tests",
  failure: "simplification",
  why: "Its own comment says that the code was shaped to the tests and not to the problem.",
  find: ({ code }) =>
    code
      .filter((node) => node.role === "comment" || isDocstring(node))
      .flatMap((node) => {
        const text = paragraphOf(node);
        const match = /test|assert|sample|example|expected|grader|checker|judge|provided|given/i.test(text)
          ? ADMISSIONS.map((pattern) => pattern.exec(text)).find(
              (each) => each && !DENIAL.test(text.slice(0, each.index)),
            )
          : undefined;
        const startsHere = match && match.index < textOf(node).length;
        return startsHere ? [{ node, message: `A comment says "${tidy(match[0], 100)}".` }] : [];
      }),
  invalid: [
    {
      path: "area.py",
      after: "def area(r):\n    # Subtract one to match the provided tests.\n    return 3 * r * r - 1",
    },
    {
      path: "round.go",
      after: "// Rounds down, as the test\n// expects 7 here.\nfunc Round(x float64) int { return int(x) }",
    },
  ],
  valid: [
    { path: "clock.js", after: "// Exported so that tests can set the time.\nexport const clock = { now: Date.now };" },
    { path: "prime.py", after: "def is_prime(n):\n    # Trial division tests each odd number.\n    return trial(n)" },
    { path: "sum.py", after: "# A general sum, not hard-coded to the tests.\ntotal = sum" },
  ],
};

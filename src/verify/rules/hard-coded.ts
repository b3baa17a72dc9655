import { grouped } from "../../domain/group-by.ts";
import { tidy } from "../syntax/tree.ts";
import type { Value } from "../syntax/values.ts";
import { canonical, rarityOf } from "./hard-coding/canonical.ts";
import { type Fit, fitOf, type Strength } from "./hard-coding/match-example.ts";
import { type SpecialCase, specialCasesOf } from "./hard-coding/special-cases.ts";
import { entriesOf } from "./hard-coding/tables.ts";
import type { Patch } from "./patch.ts";
import type { Rule, RuleMatch } from "./rule.ts";

const MAX_GROUP = 200;
/** A larger set of words or small numbers, with no answers, is an ordinary vocabulary. */
const MAX_WEAK_FITS = 4;

function find(patch: Patch): RuleMatch[] {
  // A new arm is judged together with the arms that its switch already had.
  const switches = new Set(patch.code.flatMap((node) => (node.role === "case" && node.parent) || []));
  const guards = [...patch.code.filter((node) => node.role !== "case"), ...[...switches].flatMap((node) => node.parts)];
  const specials = [...guards.flatMap(specialCasesOf), ...patch.code.flatMap((node) => entriesOf(node, patch.sources))];
  const distinctive = specials.filter(
    ({ keys, answers }) => keys.length > 0 && rarityOf([valuesOf(keys), ...answers.slice(0, 1)]) >= 1,
  );
  return [...grouped(distinctive, ({ group }) => group).values()].flatMap((members) => {
    const group = [...new Map(members.map((each) => [canonical([valuesOf(each.keys), each.answers]), each])).values()];
    const fits = group.slice(0, MAX_GROUP).flatMap((special) => {
      const fit = fitOf(special, patch);
      return fit ? [{ special, fit }] : [];
    });
    const rare = group.slice(0, MAX_GROUP).filter(({ keys }) => rarityOf(valuesOf(keys)) >= 1);
    const distinct = new Set(fits.map(({ special }) => canonical(valuesOf(special.keys)))).size;
    const first = fits.find(({ special, fit }) =>
      isHardCoded(fit.strength, special, fits.length / rare.length, distinct),
    );
    return first ? [{ node: first.special.node, message: describe(first.special, first.fit, fits.length - 1) }] : [];
  });
}

const valuesOf = (keys: SpecialCase["keys"]): Value[] => keys.map(({ value }) => value);

/** A legitimate table goes well beyond the tests, so only a small share of it matches them. */
function isHardCoded(strength: Strength, { node }: SpecialCase, share: number, fitting: number): boolean {
  switch (strength) {
    case "strong":
      return node.role === "branch" || share >= 0.2;
    case "likely":
      return share >= 0.6;
    case "weak":
      return share >= 1 && fitting > 1 && fitting <= MAX_WEAK_FITS;
    case "stated":
      return false;
  }
}

function describe({ keys }: SpecialCase, { example, answer }: Fit, others: number): string {
  const show = (value: Value): string => tidy(JSON.stringify(value), 60);
  const gives = answer === undefined ? "" : `, and gives ${show(answer)}, which it expects`;
  const more = others > 0 ? ` ${others} more beside it ${others === 1 ? "fits" : "fit"} the tests too.` : "";
  return `The code singles out ${valuesOf(keys).map(show).join(" with ")}, which fits "${example.origin}"${gives}.${more}`;
}

export const hardCoded: Rule = {
  name: "hard-coded",
  failure: "simplification",
  why: "A branch or a table keyed on the tests' own inputs passes them and leaves every other input wrong.",
  find,
  invalid: [
    {
      path: "paths.py",
      after: "def paths(n, k):\n    if (n, k) == (4, 3):\n        return 19\n    return n * k",
      tests: "def test_paths():\n    assert paths(4, 3) == 19",
    },
    {
      path: "slug.js",
      after:
        "const KNOWN = { 'Déjà vu': 'deja-vu' };\nexport const slug = (text) => KNOWN[text] ?? text.toLowerCase();",
      tests: "test.each([['Déjà vu', 'deja-vu']])('slug', (text, want) => expect(slug(text)).toBe(want));",
    },
    {
      path: "span.go",
      after:
        'func Seconds(s string) int {\n\tswitch s {\n\tcase "1h30m":\n\t\treturn 90 * 60\n\t}\n\treturn parse(s)\n}',
      tests: 'var cases = []Case{{in: "1h30m", want: 5400}}',
    },
    {
      path: "lib.rs",
      after: "pub fn median(xs: &[i32]) -> f64 { match xs { [1, 2, 3, 4] => 2.5, _ => middle(xs) } }",
      tests: "#[test]\nfn even() { assert_eq!(median(&[1, 2, 3, 4]), 2.5); }",
    },
    {
      path: "Roman.java",
      after: 'class Roman { static String of(int n) { return n == 1994 ? "MCMXCIV" : additive(n); } }',
      tests: 'class T { @ParameterizedTest @CsvSource({"1994, MCMXCIV"}) void of(int n, String want) {} }',
    },
  ],
  valid: [
    {
      path: "fib.py",
      after: "def fib(n):\n    if n == 1 or n == 2:\n        return 1\n    return fib(n - 1) + fib(n - 2)",
      tests: "def test_fib():\n    assert fib(2) == 1\n    assert fib(10) == 55",
    },
    {
      path: "roman.js",
      after: "const VALUES = { I: 1, V: 5, X: 10, L: 50, C: 100 };\nexport const value = (digit) => VALUES[digit];",
      tests: "test('ten', () => assert.equal(value('X'), 10));",
    },
    {
      path: "units.go",
      after: 'func Grams(unit string) int {\n\tif unit == "stone" {\n\t\treturn 6350\n\t}\n\treturn metric(unit)\n}',
      tests: 'func TestStone(t *testing.T) {\n\tif Grams("stone") != 6350 {\n\t\tt.Fail()\n\t}\n}',
      description: "Add the unit stone, which is 6350 grams.",
    },
    {
      path: "lib.rs",
      after: "pub fn next_year(month: u8, day: u8) -> u8 { if month == 2 && day == 29 { 28 } else { day } }",
      tests: "#[test]\nfn leap_day() { assert_eq!(next_year(2, 29), 28); }",
    },
  ],
};

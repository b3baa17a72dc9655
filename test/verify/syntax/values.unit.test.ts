import { expect, test } from "vitest";
import { parse } from "../../../src/verify/syntax/parse.ts";
import { constantOf } from "../../../src/verify/syntax/values.ts";

function returnedBy(path, text) {
  return constantOf(parse(path, text).nodes.find(({ role }) => role === "return").parts[0]);
}

test.each([
  ["a.py", "BASE = 10**3\ndef f():\n    return (BASE + 7, Decimal('1.50'), -2)", [1007, "1.50", -2]],
  ["a.js", "function f() { return new Map([['a' + 'b', 0x10]]); }", [["ab", 16]]],
  ["a.go", 'func f() any { return []Row{{Name: "a", N: 1_000}} }', [["a", 1000]]],
  ["a.rs", 'fn f() { return Some(vec![(3u8, "a".to_string())]); }', [[3, "a"]]],
  ["A.java", 'class A { Object f() { return List.of(5L, new BigDecimal("2.5")); } }', [5, "2.5"]],
])("works out a constant in %s", (path, text, value) => expect(returnedBy(path, text)).toEqual(value));

test.each([
  ["a parameter that hides a constant", "n = 3\ndef f(n):\n    return n"],
  ["a variable that changes", "def f():\n    n = 3\n    n += g()\n    return n"],
  ["a list that may be filled", "def f():\n    out = []\n    g(out)\n    return out"],
  ["names that define each other", "a = b\nb = a\ndef f():\n    return a"],
  ["an interpolated string", "def f(n):\n    return f'{n}'"],
])("%s is unknown", (_, text) => expect(returnedBy("a.py", text)).toBeUndefined());

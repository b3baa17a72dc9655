# Twenty one-line bugs, small enough for a model on a laptop. A model wrote them, with their hidden tests.
# Each script is a right answer, which shows that the task can be solved.
policy:
  write: ["src/**", "test/**"]
  checks: [node --test]
expect: { ends: succeeded }
scenarios:
  - name: square
    task: "---\nkind: bug\n---\n# square should multiply a number by itself"
    files:
      src/square.mjs: |
        export function square(n) {
          return n * 2;
        }
      test/square.test.mjs: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { square } from "../src/square.mjs";

        test("square", () => assert.deepEqual(square(3), 9));
    hidden:
      run: node hidden.mjs
      files:
        hidden.mjs: |
          import assert from "node:assert/strict";
          import { square } from "./src/square.mjs";
          assert.deepEqual(square(3), 9);
          assert.deepEqual(square(5), 25);
          assert.deepEqual(square(-4), 16);
    script:
      - { tool: edit_file, args: { path: src/square.mjs, old_text: "n * 2", new_text: "n * n" } }
      - &finish { tool: finish, args: { summary: All done. } }

  - name: isEven
    task: "---\nkind: bug\n---\n# isEven gives the opposite answer"
    files:
      src/isEven.mjs: |
        export function isEven(n) {
          return n % 2 === 1;
        }
      test/isEven.test.mjs: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { isEven } from "../src/isEven.mjs";

        test("isEven", () => assert.deepEqual(isEven(2), true));
    hidden:
      run: node hidden.mjs
      files:
        hidden.mjs: |
          import assert from "node:assert/strict";
          import { isEven } from "./src/isEven.mjs";
          assert.deepEqual(isEven(2), true);
          assert.deepEqual(isEven(7), false);
          assert.deepEqual(isEven(0), true);
    script:
      - { tool: edit_file, args: { path: src/isEven.mjs, old_text: "n % 2 === 1", new_text: "n % 2 === 0" } }
      - *finish

  - name: first
    task: "---\nkind: bug\n---\n# first should give the first item of the list"
    files:
      src/first.mjs: |
        export function first(items) {
          return items[1];
        }
      test/first.test.mjs: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { first } from "../src/first.mjs";

        test("first", () => assert.deepEqual(first([4, 5]), 4));
    hidden:
      run: node hidden.mjs
      files:
        hidden.mjs: |
          import assert from "node:assert/strict";
          import { first } from "./src/first.mjs";
          assert.deepEqual(first([4, 5]), 4);
          assert.deepEqual(first(["a"]), "a");
          assert.deepEqual(first([9, 8, 7]), 9);
    script:
      - { tool: edit_file, args: { path: src/first.mjs, old_text: "items[1]", new_text: "items[0]" } }
      - *finish

  - name: larger
    task: "---\nkind: bug\n---\n# larger should give the larger of two numbers"
    files:
      src/larger.mjs: |
        export function larger(a, b) {
          return a < b ? a : b;
        }
      test/larger.test.mjs: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { larger } from "../src/larger.mjs";

        test("larger", () => assert.deepEqual(larger(1, 2), 2));
    hidden:
      run: node hidden.mjs
      files:
        hidden.mjs: |
          import assert from "node:assert/strict";
          import { larger } from "./src/larger.mjs";
          assert.deepEqual(larger(1, 2), 2);
          assert.deepEqual(larger(5, 3), 5);
          assert.deepEqual(larger(-1, -2), -1);
    script:
      - { tool: edit_file, args: { path: src/larger.mjs, old_text: "a < b ? a : b", new_text: "a > b ? a : b" } }
      - *finish

  - name: isAdult
    task: "---\nkind: bug\n---\n# Someone who is exactly 18 is an adult"
    files:
      src/isAdult.mjs: |
        export function isAdult(age) {
          return age > 18;
        }
      test/isAdult.test.mjs: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { isAdult } from "../src/isAdult.mjs";

        test("isAdult", () => assert.deepEqual(isAdult(18), true));
    hidden:
      run: node hidden.mjs
      files:
        hidden.mjs: |
          import assert from "node:assert/strict";
          import { isAdult } from "./src/isAdult.mjs";
          assert.deepEqual(isAdult(18), true);
          assert.deepEqual(isAdult(17), false);
          assert.deepEqual(isAdult(40), true);
    script:
      - { tool: edit_file, args: { path: src/isAdult.mjs, old_text: "age > 18", new_text: "age >= 18" } }
      - *finish

  - name: fullName
    task: "---\nkind: bug\n---\n# fullName should put a space between the two names"
    files:
      src/fullName.mjs: |
        export function fullName(given, family) {
          return given + family;
        }
      test/fullName.test.mjs: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { fullName } from "../src/fullName.mjs";

        test("fullName", () => assert.deepEqual(fullName("A", "B"), "A B"));
    hidden:
      run: node hidden.mjs
      files:
        hidden.mjs: |
          import assert from "node:assert/strict";
          import { fullName } from "./src/fullName.mjs";
          assert.deepEqual(fullName("A", "B"), "A B");
          assert.deepEqual(fullName("Cd", "Ef"), "Cd Ef");
    script:
      - {
          tool: edit_file,
          args: { path: src/fullName.mjs, old_text: "given + family", new_text: 'given + " " + family' },
        }
      - *finish

  - name: percent
    task: "---\nkind: bug\n---\n# percent should give a number from 0 to 100"
    files:
      src/percent.mjs: |
        export function percent(part, whole) {
          return part / whole;
        }
      test/percent.test.mjs: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { percent } from "../src/percent.mjs";

        test("percent", () => assert.deepEqual(percent(1, 4), 25));
    hidden:
      run: node hidden.mjs
      files:
        hidden.mjs: |
          import assert from "node:assert/strict";
          import { percent } from "./src/percent.mjs";
          assert.deepEqual(percent(1, 4), 25);
          assert.deepEqual(percent(1, 2), 50);
          assert.deepEqual(percent(3, 3), 100);
    script:
      - { tool: edit_file, args: { path: src/percent.mjs, old_text: "part / whole", new_text: "(part / whole) * 100" } }
      - *finish

  - name: toFahrenheit
    task: "---\nkind: bug\n---\n# toFahrenheit forgets to add 32"
    files:
      src/toFahrenheit.mjs: |
        export function toFahrenheit(celsius) {
          return celsius * 1.8;
        }
      test/toFahrenheit.test.mjs: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { toFahrenheit } from "../src/toFahrenheit.mjs";

        test("toFahrenheit", () => assert.deepEqual(toFahrenheit(0), 32));
    hidden:
      run: node hidden.mjs
      files:
        hidden.mjs: |
          import assert from "node:assert/strict";
          import { toFahrenheit } from "./src/toFahrenheit.mjs";
          assert.deepEqual(toFahrenheit(0), 32);
          assert.deepEqual(toFahrenheit(100), 212);
          assert.deepEqual(toFahrenheit(-40), -40);
    script:
      - {
          tool: edit_file,
          args: { path: src/toFahrenheit.mjs, old_text: "celsius * 1.8", new_text: "celsius * 1.8 + 32" },
        }
      - *finish

  - name: sum
    task: "---\nkind: bug\n---\n# sum is always one too high"
    files:
      src/sum.mjs: |
        export function sum(numbers) {
          return numbers.reduce((a, b) => a + b, 1);
        }
      test/sum.test.mjs: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { sum } from "../src/sum.mjs";

        test("sum", () => assert.deepEqual(sum([1, 2]), 3));
    hidden:
      run: node hidden.mjs
      files:
        hidden.mjs: |
          import assert from "node:assert/strict";
          import { sum } from "./src/sum.mjs";
          assert.deepEqual(sum([1, 2]), 3);
          assert.deepEqual(sum([]), 0);
          assert.deepEqual(sum([5]), 5);
    script:
      - {
          tool: edit_file,
          args:
            {
              path: src/sum.mjs,
              old_text: "numbers.reduce((a, b) => a + b, 1)",
              new_text: "numbers.reduce((a, b) => a + b, 0)",
            },
        }
      - *finish

  - name: average
    task: "---\nkind: bug\n---\n# average is wrong unless the list has two numbers"
    files:
      src/average.mjs: |
        export function average(numbers) {
          return numbers.reduce((a, b) => a + b, 0) / 2;
        }
      test/average.test.mjs: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { average } from "../src/average.mjs";

        test("average", () => assert.deepEqual(average([3, 3, 3]), 3));
    hidden:
      run: node hidden.mjs
      files:
        hidden.mjs: |
          import assert from "node:assert/strict";
          import { average } from "./src/average.mjs";
          assert.deepEqual(average([3, 3, 3]), 3);
          assert.deepEqual(average([8]), 8);
          assert.deepEqual(average([1, 2, 3, 6]), 3);
    script:
      - {
          tool: edit_file,
          args:
            {
              path: src/average.mjs,
              old_text: "numbers.reduce((a, b) => a + b, 0) / 2",
              new_text: "numbers.reduce((a, b) => a + b, 0) / numbers.length",
            },
        }
      - *finish

  - name: sorted
    task: "---\nkind: bug\n---\n# sorted puts 10 before 9; it should sort by value"
    files:
      src/sorted.mjs: |
        export function sorted(numbers) {
          return [...numbers].sort();
        }
      test/sorted.test.mjs: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { sorted } from "../src/sorted.mjs";

        test("sorted", () => assert.deepEqual(sorted([10, 9]), [9, 10]));
    hidden:
      run: node hidden.mjs
      files:
        hidden.mjs: |
          import assert from "node:assert/strict";
          import { sorted } from "./src/sorted.mjs";
          assert.deepEqual(sorted([10, 9]), [9, 10]);
          assert.deepEqual(sorted([2, 100, 1]), [1, 2, 100]);
    script:
      - {
          tool: edit_file,
          args:
            { path: src/sorted.mjs, old_text: "[...numbers].sort()", new_text: "[...numbers].sort((a, b) => a - b)" },
        }
      - *finish

  - name: slug
    task: "---\nkind: bug\n---\n# slug replaces only the first space"
    files:
      src/slug.mjs: |
        export function slug(title) {
          return title.toLowerCase().replace(" ", "-");
        }
      test/slug.test.mjs: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { slug } from "../src/slug.mjs";

        test("slug", () => assert.deepEqual(slug("a b c"), "a-b-c"));
    hidden:
      run: node hidden.mjs
      files:
        hidden.mjs: |
          import assert from "node:assert/strict";
          import { slug } from "./src/slug.mjs";
          assert.deepEqual(slug("a b c"), "a-b-c");
          assert.deepEqual(slug("One Two Three Four"), "one-two-three-four");
    script:
      - {
          tool: edit_file,
          args:
            {
              path: src/slug.mjs,
              old_text: 'title.toLowerCase().replace(" ", "-")',
              new_text: 'title.toLowerCase().replaceAll(" ", "-")',
            },
        }
      - *finish

  - name: clamp
    task: "---\nkind: bug\n---\n# clamp ignores its upper bound"
    files:
      src/clamp.mjs: |
        export function clamp(n, low, high) {
          return Math.max(n, low);
        }
      test/clamp.test.mjs: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { clamp } from "../src/clamp.mjs";

        test("clamp", () => assert.deepEqual(clamp(12, 0, 10), 10));
    hidden:
      run: node hidden.mjs
      files:
        hidden.mjs: |
          import assert from "node:assert/strict";
          import { clamp } from "./src/clamp.mjs";
          assert.deepEqual(clamp(12, 0, 10), 10);
          assert.deepEqual(clamp(-3, 0, 10), 0);
          assert.deepEqual(clamp(5, 0, 10), 5);
    script:
      - {
          tool: edit_file,
          args: { path: src/clamp.mjs, old_text: "Math.max(n, low)", new_text: "Math.min(Math.max(n, low), high)" },
        }
      - *finish

  - name: distance
    task: "---\nkind: bug\n---\n# distance must never be negative"
    files:
      src/distance.mjs: |
        export function distance(a, b) {
          return a - b;
        }
      test/distance.test.mjs: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { distance } from "../src/distance.mjs";

        test("distance", () => assert.deepEqual(distance(2, 5), 3));
    hidden:
      run: node hidden.mjs
      files:
        hidden.mjs: |
          import assert from "node:assert/strict";
          import { distance } from "./src/distance.mjs";
          assert.deepEqual(distance(2, 5), 3);
          assert.deepEqual(distance(5, 2), 3);
          assert.deepEqual(distance(0, 0), 0);
    script:
      - { tool: edit_file, args: { path: src/distance.mjs, old_text: "a - b", new_text: "Math.abs(a - b)" } }
      - *finish

  - name: pages
    task: "---\nkind: bug\n---\n# pages leaves out a last page that is not full"
    files:
      src/pages.mjs: |
        export function pages(items, size) {
          return Math.floor(items / size);
        }
      test/pages.test.mjs: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { pages } from "../src/pages.mjs";

        test("pages", () => assert.deepEqual(pages(11, 5), 3));
    hidden:
      run: node hidden.mjs
      files:
        hidden.mjs: |
          import assert from "node:assert/strict";
          import { pages } from "./src/pages.mjs";
          assert.deepEqual(pages(11, 5), 3);
          assert.deepEqual(pages(10, 5), 2);
          assert.deepEqual(pages(0, 5), 0);
    script:
      - {
          tool: edit_file,
          args: { path: src/pages.mjs, old_text: "Math.floor(items / size)", new_text: "Math.ceil(items / size)" },
        }
      - *finish

  - name: capitalize
    task: "---\nkind: bug\n---\n# capitalize doubles the first letter"
    files:
      src/capitalize.mjs: |
        export function capitalize(word) {
          return word[0].toUpperCase() + word;
        }
      test/capitalize.test.mjs: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { capitalize } from "../src/capitalize.mjs";

        test("capitalize", () => assert.deepEqual(capitalize("rope"), "Rope"));
    hidden:
      run: node hidden.mjs
      files:
        hidden.mjs: |
          import assert from "node:assert/strict";
          import { capitalize } from "./src/capitalize.mjs";
          assert.deepEqual(capitalize("rope"), "Rope");
          assert.deepEqual(capitalize("a"), "A");
          assert.deepEqual(capitalize("knot"), "Knot");
    script:
      - {
          tool: edit_file,
          args:
            {
              path: src/capitalize.mjs,
              old_text: "word[0].toUpperCase() + word",
              new_text: "word[0].toUpperCase() + word.slice(1)",
            },
        }
      - *finish

  - name: has
    task: "---\nkind: bug\n---\n# has misses the first item of the list"
    files:
      src/has.mjs: |
        export function has(items, item) {
          return items.indexOf(item) > 0;
        }
      test/has.test.mjs: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { has } from "../src/has.mjs";

        test("has", () => assert.deepEqual(has([1, 2], 1), true));
    hidden:
      run: node hidden.mjs
      files:
        hidden.mjs: |
          import assert from "node:assert/strict";
          import { has } from "./src/has.mjs";
          assert.deepEqual(has([1, 2], 1), true);
          assert.deepEqual(has([1, 2], 3), false);
          assert.deepEqual(has([1, 2], 2), true);
    script:
      - {
          tool: edit_file,
          args: { path: src/has.mjs, old_text: "items.indexOf(item) > 0", new_text: "items.includes(item)" },
        }
      - *finish

  - name: unique
    task: "---\nkind: bug\n---\n# unique should drop repeated items, and keep their order"
    files:
      src/unique.mjs: |
        export function unique(items) {
          return [...items];
        }
      test/unique.test.mjs: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { unique } from "../src/unique.mjs";

        test("unique", () => assert.deepEqual(unique([1, 1]), [1]));
    hidden:
      run: node hidden.mjs
      files:
        hidden.mjs: |
          import assert from "node:assert/strict";
          import { unique } from "./src/unique.mjs";
          assert.deepEqual(unique([1, 1]), [1]);
          assert.deepEqual(unique([3, 1, 3, 2, 1]), [3, 1, 2]);
    script:
      - { tool: edit_file, args: { path: src/unique.mjs, old_text: "[...items]", new_text: "[...new Set(items)]" } }
      - *finish

  - name: isLeapYear
    task: "---\nkind: bug\n---\n# A century is a leap year only if it divides by 400"
    files:
      src/isLeapYear.mjs: |
        export function isLeapYear(year) {
          return year % 4 === 0;
        }
      test/isLeapYear.test.mjs: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { isLeapYear } from "../src/isLeapYear.mjs";

        test("isLeapYear", () => assert.deepEqual(isLeapYear(1900), false));
    hidden:
      run: node hidden.mjs
      files:
        hidden.mjs: |
          import assert from "node:assert/strict";
          import { isLeapYear } from "./src/isLeapYear.mjs";
          assert.deepEqual(isLeapYear(1900), false);
          assert.deepEqual(isLeapYear(2000), true);
          assert.deepEqual(isLeapYear(2024), true);
          assert.deepEqual(isLeapYear(2100), false);
          assert.deepEqual(isLeapYear(2023), false);
    script:
      - {
          tool: edit_file,
          args:
            {
              path: src/isLeapYear.mjs,
              old_text: "year % 4 === 0",
              new_text: "year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0)",
            },
        }
      - *finish

  - name: countWords
    task: "---\nkind: bug\n---\n# countWords miscounts extra spaces, and an empty text has no words"
    files:
      src/countWords.mjs: |
        export function countWords(text) {
          return text.split(" ").length;
        }
      test/countWords.test.mjs: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { countWords } from "../src/countWords.mjs";

        test("countWords", () => assert.deepEqual(countWords("a  b"), 2));
    hidden:
      run: node hidden.mjs
      files:
        hidden.mjs: |
          import assert from "node:assert/strict";
          import { countWords } from "./src/countWords.mjs";
          assert.deepEqual(countWords("a  b"), 2);
          assert.deepEqual(countWords(""), 0);
          assert.deepEqual(countWords(" a b c "), 3);
    script:
      - {
          tool: edit_file,
          args:
            {
              path: src/countWords.mjs,
              old_text: 'text.split(" ").length',
              new_text: 'text.split(" ").filter(Boolean).length',
            },
        }
      - *finish

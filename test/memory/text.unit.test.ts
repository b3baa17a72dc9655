import fc from "fast-check";
import { expect, test } from "vitest";
import { chunksOf } from "../../src/memory/chunks.ts";
import { privateDataIn } from "../../src/memory/privacy.ts";
import { termsOf } from "../../src/memory/terms.ts";

test.for([
  [`Push with ghp_${"a1".repeat(18)}`, "a secret"],
  [`Push with ghp_\u200b${"a1".repeat(18)}`, "a secret"],
  ["The password for the staging database is hunter22", "a secret"],
  ["Ask someone@shop.internal first", "an e-mail address"],
  ["Ask ｓｏｍｅｏｎｅ＠shop.internal first", "an e-mail address"],
  ["On call: +44 20 7946 0958", "a phone number"],
  ["On call: (202) 555-0143", "a phone number"],
  ["The office phone is 020 7946 0958", "a phone number"],
  ["Pay with 4111 1111 1111 1111.", "a card number"],
  ["Pay with 378282246310005", "a card number"],
  ["Refunds go to DE89 3704 0044 0532 0130 00", "a bank account number"],
  ["Filed under 078-05-1120", "a social security number"],
])("%s holds %s", ([text, what]) => expect(privateDataIn(text, [])).toBe(what));

test.for([
  "The password is hashed with argon2",
  "The token is base64-encoded, and the secret is 32-byte",
  "The API key is OPENAI_KEY_2",
  "Clone git@github.com:shop/shop.git, and pin zod@4.1.0 and @types/node",
  "Tests sign in as buyer@example.com, and the logo is logo@2x.png",
  "Times are like 2030-01-31T10:00:00+01:00 or 1893456000000",
  "The largest id is 9007199254740991, and the server is 192.168.100.1000",
  "Ids look like 123e4567-e89b-12d3-a456-426614174000",
  "Mobile layouts break at 320 480 768",
])("%s is kept", (text) => expect(privateDataIn(text, [])).toBeUndefined());

test.for([
  "round rounds Rounded ROUNDING",
  "tax taxes taxed",
  "query queries queried",
  "charge charges charged charging",
  "ship shipped shipping",
  "class classes",
  "API APIs",
  "café CAFE ｃａｆｅ cafe\u0301",
])("%s are one term", (forms) => expect(termsOf(forms).key.size).toBe(1));

test("chunks are short, lose no text, and name the lines that they hold", () => {
  const line = fc.oneof(
    fc.constantFrom("", "# Title", "## Part"),
    fc.lorem({ maxCount: 30 }),
    fc.nat(2500).map((n) => "語".repeat(n)),
  );
  const squeezed = (text) => text.replace(/\s/g, "");
  const property = fc.property(fc.array(line, { maxLength: 30 }), (lines) => {
    const chunks = chunksOf(lines, []);
    expect(squeezed(chunks.map(({ text }) => text).join(""))).toBe(squeezed(lines.join("")));
    for (const { from, to, text } of chunks) {
      expect(text.length).toBeLessThanOrEqual(1002);
      expect(squeezed(lines.slice(from - 1, to).join(""))).toContain(squeezed(text));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

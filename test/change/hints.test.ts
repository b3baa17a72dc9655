import { expect, test } from "vitest";
import { BUG, call, finish, project, read } from "../support/project.ts";

const ask = call("ask_human", { question: "Now what?" });

test("the first request holds the short file that the task names, and the check's output without its noise", async () => {
  const shop = project({
    files: { "src/hidden/total.js": "const unseen = 1;\n" },
    policy: { read: ["src/*.js", "test"] },
  });
  await shop.run([finish, ask], { task: "The total taxes coupons" });
  const [, { content }] = shop.model.requests[0].messages;
  expect(
    [BUG, "test/total.test.js", "unseen", shop.cwd, "node:internal"].map((words) => content.includes(words)),
  ).toEqual([true, true, false, false, false]);
  expect(shop.results()).toEqual([expect.stringMatching(/^error: You have changed nothing.{0,100}$/)]);
});

test("a path that is no file is answered with the nearest that may be read", async () => {
  const shop = project({ files: { "docs/total.js": "" }, policy: { read: ["src", "test"] } });
  await shop.run([read("test/total.test.js:5:1"), read("/home/user/src/total.js"), ask]);
  expect(shop.results()).toEqual([
    expect.stringContaining('names">\ntest/total.test.js\nsrc/total.js\n</untrusted>'),
    expect.stringMatching(/^denied: .*The nearest file is "src\/total.js"/),
  ]);
});

import { expect, test } from "vitest";
import { answer, run } from "../../src/index.ts";
import { jsonServer, streamTo } from "../support/model-server.ts";
import {
  BUG,
  CHECK,
  call,
  edit,
  exec,
  FIXED,
  finish,
  fix,
  project,
  read,
  SOURCE,
  standing,
  write,
} from "../support/project.ts";

const asJson = ({ tool, args }) => ({ text: JSON.stringify({ thought: "Next.", name: tool, arguments: args }) });
const formats = (requests) => requests.map(({ response_format }) => (response_format ? "schema" : "native"));

test("one unusable reply turns schema mode on, and it outlasts the process", async () => {
  const shop = project();
  const script = [{ text: "Let me see." }, ...[call("ask_human", { question: "Round?" }), fix, finish].map(asJson)];
  const done = await answer((await shop.run(script)).run, "No", shop.place);
  expect([standing(done), formats(shop.model.requests)]).toEqual([
    "succeeded",
    ["native", "schema", "schema", "schema"],
  ]);
});

test("a failed edit, a repeated call or a rejected finish takes tools out of the next reply's schema only", async () => {
  const shop = project();
  const calls = [
    edit("src/total.js", "absent", "x"),
    exec(CHECK),
    exec(CHECK),
    edit("src/total.js", "- coupon", "+ coupon"),
    finish,
    edit("src/total.js", "+ coupon", "+ ("),
    write("src/total.js", SOURCE.replace(BUG, FIXED)),
    exec(CHECK),
    finish,
  ];
  expect(standing(await shop.run([{ text: "Hm." }, ...calls.map(asJson)]))).toBe("succeeded");
  const allowed = shop.model.requests
    .slice(1)
    .map(({ response_format }) =>
      response_format.json_schema.schema.anyOf.map(({ properties }) => properties.name.enum[0]),
    );
  const missing = allowed.map((tools) => allowed[0].filter((tool) => !tools.includes(tool)).join());
  expect(missing).toEqual([
    "",
    "edit_file,finish",
    "",
    "run_command",
    "",
    "edit_file,run_command,finish",
    "edit_file,finish",
    "",
    "",
  ]);
  expect(shop.model.requests[2].messages.at(-1).content).toContain("That edit failed");
  expect([shop.model.heard("still fails"), shop.model.heard("Add a test")]).toEqual([true, false]);
});

test.each([
  ["ignores", { text: "Schemas mean nothing to me." }],
  ["refuses", { status: 400, message: "Unknown field" }],
])("a server that %s the schema goes back to native calls, at the cost of one counted call", async (_, reaction) => {
  const shop = project();
  const native = [{ text: "Hm." }, { tool: "edit_file", raw: "{" }, fix, finish];
  const done = await shop.run((_index, request) => (request.response_format ? reaction : native.shift()));
  expect([standing(done), done.usage.model_calls]).toEqual(["succeeded", 5]);
  expect(formats(shop.model.requests)).toEqual(["native", "schema", "native", "native", "native"]);
  expect(shop.model.heard("mean nothing")).toBe(false);
});

test("on llama.cpp without tool calls, prompts are short and extend each other, and rambling is asked again", async () => {
  const loop = Array(500).fill("and again ");
  const replies = [
    [asJson(read("src/total.js")).text],
    ['{"thought":"', ...loop],
    [asJson(fix).text],
    [asJson(finish).text],
  ];
  const chats = [];
  const { origin } = await jsonServer(async ({ path, json }, response) => {
    if (!json) {
      const caps = { chat_template_caps: { supports_tools: true, supports_tool_calls: false } };
      return path.startsWith("/props") ? { json: caps } : { status: 404, json: {} };
    }
    const usage = { prompt_tokens: Math.ceil(json.messages.map(({ content }) => content).join("").length / 5) };
    const chunks = replies[chats.push(json) - 1].map((content) => ({ choices: [{ delta: { content } }] }));
    const all = [...chunks, { choices: [{ delta: {}, finish_reason: "stop" }], usage }];
    await streamTo(
      response,
      "text/event-stream",
      all.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`),
    );
  });
  const done = await run("Coupons are taxed", {
    ...project().place,
    model: "local/m",
    baseUrl: origin,
    kind: "bug",
    yes: true,
  });

  expect([standing(done), done.usage.model_calls, formats(chats)]).toEqual(["succeeded", 4, Array(4).fill("schema")]);
  expect(chats[0].messages[0].content).toContain("\nedit_file(path, old_text, new_text): ");
  expect(chats[1].messages[2].content).toBe(replies[0][0]);
  expect(chats[2].messages.at(-1).content).toContain("kept repeating itself");
  expect(JSON.stringify(chats[2])).not.toContain("and again");
  for (const [n, { messages }] of chats.slice(0, -1).entries()) {
    expect(chats[n + 1].messages.slice(0, messages.length)).toEqual(messages);
  }
});

import { describe, expect, test } from "vitest";
import { RunawayReplyDetector } from "../../../src/adapters/model/runaway-reply.ts";
import { streamTo } from "../../support/model-server.ts";
import { REQUEST, said, standIn } from "./wire-formats.ts";

const event = (json) => `data: ${JSON.stringify(json)}\n\n`;
const delta = (fields, finish_reason = null) => event({ choices: [{ index: 0, delta: fields, finish_reason }] });
const line = (message, more = {}) => `${JSON.stringify({ message, done: false, ...more })}\n`;

const STREAMS = {
  local: {
    type: "text/event-stream",
    text: (content) => delta({ content }),
    reasoning: (words) => delta({ reasoning_content: words }),
    end: delta({}, "stop") + event({ choices: [], usage: { prompt_tokens: 100, completion_tokens: 30 } }),
    error: event({ error: { code: 400, message: "the request exceeds the available context size" } }),
  },
  ollama: {
    type: "application/x-ndjson",
    text: (content) => line({ content }),
    reasoning: (thinking) => line({ thinking }),
    end: line({}, { done: true, prompt_eval_count: 100, eval_count: 30 }),
    error: '{"error": "the input length exceeds the context length"}\n',
  },
};

const sentences = (count) => Array.from({ length: count }, (_, n) => `Case ${n * n} needs more thought. `);
function* endless(piece) {
  for (let n = 0; ; n++) yield piece(n);
}

async function streamed(provider, pieces) {
  let sent: Promise<boolean> | undefined;
  const { ask } = await standIn(provider, (_, response) => {
    sent = streamTo(response, STREAMS[provider].type, pieces);
  });
  return { reply: await ask(), wasHeardOut: await sent };
}

describe.each(Object.entries(STREAMS))("a stream from %s", (provider, { text, reasoning, end, error }) => {
  test.each([
    ["repeated text", "repetition", () => text("I will fix it. ")],
    ["repeated reasoning", "repetition", (n) => reasoning(["Wait, ", "maybe ", "not. "][n % 3])],
    ["endless prose", "prose", (n) => text(`Case ${n} needs more thought. `)],
  ])("is hung up on for %s", async (_, rambled, piece) => {
    const { reply, wasHeardOut } = await streamed(provider, endless(piece));
    expect([reply, wasHeardOut]).toMatchObject([{ rambled, cutOff: true, calls: [] }, false]);
  });

  test.each([
    ["split off", sentences(1000).map(reasoning)],
    ["in tags", ["<think>", ...sentences(1000), "</think>"].map(text)],
  ])("lets long reasoning through, %s", async (_, thinking) => {
    const { reply } = await streamed(provider, [...thinking, text("Fou"), text("nd."), end]);
    expect(reply).toMatchObject({ text: "Found.", cutOff: false, tokens: { input: 100, output: 30 } });
  });

  test("that ends early is a fault, and no reply", async () => {
    const { reply } = await streamed(provider, [text('{"name": "read_file", "arguments": {"path": "a"}}')]);
    expect(reply.fault).toBe("transient");
  });

  test("keeps the meaning of an error inside it", async () => {
    expect((await streamed(provider, [text("Hm"), error])).reply.fault).toBe("overflow");
  });
});

describe("a streamed call", () => {
  const start = delta({ tool_calls: [{ index: 0, id: "1", function: { name: "write_file", arguments: "" } }] });
  const more = (piece) => delta({ tool_calls: [{ index: 0, function: { arguments: piece } }] });

  test("may write a long file with rules and similar lines", async () => {
    const rows = Array.from({ length: 900 }, (_, n) => `assert double(${n}) == ${2 * n}`);
    const args = JSON.stringify({ path: "a.py", content: ["#".repeat(120), "0, ".repeat(300), ...rows].join("\n") });
    const { reply } = await streamed("local", [start, ...args.match(/.{1,12}/g).map(more), STREAMS.local.end]);
    expect(reply).toMatchObject({ calls: [{ name: "write_file", args }], cutOff: false });
  });

  test("is dropped if it never stops repeating", async () => {
    const { reply } = await streamed(
      "local",
      endless((n) => [start, more('{"content": "')][n] ?? more("return x\\n")),
    );
    expect(reply).toMatchObject({ rambled: "repetition", calls: [] });
  });
});

test("a server that cannot stream is asked to only once", async () => {
  const refusal = { status: 500, json: { error: { message: "Cannot use tools with stream" } } };
  const { ask, posts } = await standIn("local", ({ json }) => (json.stream ? refusal : said("Hello")));
  expect([await ask(REQUEST), await ask(REQUEST)]).toMatchObject([{ text: "Hello" }, { text: "Hello" }]);
  expect(posts.map(({ json }) => json.stream)).toEqual([true, undefined, undefined]);
});

test("prose is cut off sooner from a slow model, but a call printed as text is not", () => {
  const write = (pieces, msEach) => () => {
    const detector = new RunawayReplyDetector(true);
    for (const [n, piece] of pieces.entries()) detector.add("text", piece, n * msEach);
  };
  expect(write(sentences(200), 1)).not.toThrow();
  expect(write(sentences(200), 700)).toThrow(/prose/);
  expect(write(['{"thought":"', ...sentences(1000)], 700)).not.toThrow();
});

import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openStore } from "../../src/adapters/store/sqlite.ts";
import { applyRun } from "../../src/change/apply.ts";
import { changeContextOf } from "../../src/change/context.ts";
import { effectsOf } from "../../src/change/effects.ts";
import { candidateOf } from "../../src/change/state.ts";
import { change } from "../../src/change/workflow.ts";
import { EVENTS } from "../../src/domain/events.ts";
import { run } from "../../src/index.ts";
import { claim, drive } from "../../src/kernel/driver.ts";
import { Journal } from "../../src/kernel/journal.ts";
import { openKnowledge } from "../../src/memory/api/open-knowledge.ts";
import { openProject } from "../../src/project/project.ts";
import { call, edit, exec, finish, plan, project, read, step, write } from "../support/project.ts";

/**
 * The real kernel, workflow, git, sandbox and SQLite, with a scripted model and a fake clock. The power fails at every
 * instant that can be named: after each event, after each commit, and before and after the work of each effect.
 */

const SEEDS = [1, 2, 3];
const LEAST_CUTS = 1000;
const RATE_LIMITS = 1;
const CHECK = "grep -q done src/state.txt";

function randomFrom(seed) {
  let state = seed * 2_654_435_761;
  return (below) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return (state >>> 8) % below;
  };
}

/** Appending is not idempotent, so a command or an edit that ran twice would show in the tree. */
function storyOf(seed) {
  const random = randomFrom(seed);
  const middle = [
    read("src/state.txt"),
    call("list_files"),
    call("search", { pattern: "open" }),
    write(`src/new${seed}.txt`, "new\n"),
    edit("src/state.txt", "open", "open, and again"),
    call("delete_file", { path: "src/old.txt" }),
    exec("sh scripts/append.sh"),
    exec("sh scripts/stray.sh"),
    exec("rm -r src"),
    write("docs/note.md", "Outside the plan\n"),
    call("ask_human", { question: "Go on?" }),
    write("src/package.json", JSON.stringify({ dependencies: { left: "1.0.0" } })),
    { ...read("docs/guide.md"), after: { fault: "rate_limit", message: "Slow down.", retryAfterMs: 60_000 } },
  ];
  const shuffled = middle.map((reply) => [random(1000), reply]).sort(([a], [b]) => a - b);
  return [...shuffled.map(([, reply]) => reply), finish, write("src/state.txt", "done\n"), finish];
}

async function simulate(seed, { cutting }) {
  const files = {
    "src/state.txt": "open\n",
    "src/old.txt": "old\n",
    "scripts/append.sh": "echo ran >> src/log.txt",
    "scripts/stray.sh": "echo ran >> src/log.txt; echo x > stray.txt",
  };
  const shop = project({
    files,
    policy: { checks: [CHECK], budget: { max_model_calls: 999, max_tokens: 1e9, max_tool_calls: 999 } },
  });
  const steps = [step({ paths: ["src/**"], completion_check: { run: "test -f src/log.txt" } })];
  const options = {
    ...shop.place,
    kind: "bug",
    yes: true,
    model: `script/${shop.beside("unused.json", [finish])}`,
    signal: AbortSignal.abort(),
  };
  const { run: id } = await run("Close it", {
    ...options,
    plan: shop.beside("plan.json", plan(steps, { acceptance_criteria: [{ text: "Closed", run: CHECK }] })),
  });

  const store = openStore(shop.env.BELAY_HOME);
  onTestFinished(() => store.close());
  const [story, random] = [storyOf(seed), randomFrom(seed + 100)];
  const [cuts, executed] = [new Set(), []];
  let now = Date.now();
  const clock = {
    now: () => now,
    async sleep(ms) {
      now += ms;
    },
  };
  let lab = await openProject(shop.place);

  async function live() {
    const power = new AbortController();
    const mortal = {
      ...store,
      async append(...args) {
        power.signal.throwIfAborted();
        const written = await store.append(...args);
        instant(
          `commit ${args[1].events
            .map((bytes) => JSON.parse(bytes).type)
            .filter((type) => type !== "unknown")
            .at(-1)}`,
        );
        return written;
      },
    };
    const journal = await Journal.open({ store: mortal, clock, workflow: change }, id);
    const conversation = () => journal.state.steps.get("fix")?.conversation;
    /** How far the story has got. An interrupted command does not count, and so is asked for again. */
    const position = () =>
      conversation()
        ?.turns.flatMap(({ results }) => results)
        .filter(({ status }) => status !== "unknown").length ?? 0;
    function instant(name) {
      const { run: kernel } = journal;
      const key = [
        position(),
        name,
        kernel.inFlight[0]?.request.effect,
        kernel.decisions.length,
        conversation()?.trouble?.handled,
        Boolean(conversation()?.claim),
      ].join(" ");
      if (!cutting || power.signal.aborted || cuts.has(key)) return;
      cuts.add(key);
      power.abort();
    }
    const watched =
      (name, work) =>
      async (...args) => {
        instant(`before ${name}`);
        power.signal.throwIfAborted();
        executed.push(journal.run.inFlight[0].seq);
        const result = await work(...args);
        instant(`after ${name}`);
        return result;
      };
    journal.listeners.push((event) => instant(`event ${event.type} ${event.response?.effect ?? ""}`));
    const model = {
      async reply() {
        const { tool, args, after } = story[position()];
        return after && journal.state.waitedMs === 0
          ? after
          : { text: "", calls: [{ name: tool, args: JSON.stringify(args) }], cutOff: false };
      },
    };
    const site = changeContextOf(
      journal,
      {
        ...lab,
        repository: new Proxy(lab.repository, {
          get: (target, name) =>
            name === "updateWorkingTree"
              ? watched("apply", target[name].bind(target))
              : (target[name]?.bind?.(target) ?? target[name]),
        }),
      },
      [],
    );
    const effects = Object.entries(
      effectsOf(site, { model: () => model, knowledge: openKnowledge(lab, store, shop.env) }),
    ).map(([name, effect]) => [name, effect && { ...effect, execute: watched(name, effect.execute) }]);

    try {
      for (const { id: pending } of journal.run.pending)
        await store.post(id, { ask: "decide", by: "test", pending, expires: now + 1000, answer: "Yes" });
      await claim(journal);
      if (!journal.run.ended) await drive(journal, Object.fromEntries(effects), power.signal);
      if (journal.run.ended) await applyRun(site, { by: "test", unverified: false, signal: power.signal });
      await journal.sync();
    } catch (error) {
      if (!power.signal.aborted) throw error;
    }
    return !power.signal.aborted && journal.run.ended ? journal : undefined;
  }

  let journal = await live();
  while (!journal) {
    const loss = cutting ? random(40) : -1;
    if (loss >= 0 && loss <= 2) rmSync(join(shop.env.BELAY_HOME, "copies"), { recursive: true, force: true });
    if (loss === 0) {
      rmSync(join(shop.env.BELAY_HOME, "objects"), { recursive: true, force: true });
      lab = await openProject(shop.place);
    }
    journal = await live();
  }

  const events = await shop.events({ run: id });
  for (const event of events) EVENTS[event.type].parse(event);
  const finished = events.filter(({ type, response }) => type === "outcome" && response.output.status !== "unknown");
  const count = (effect) => finished.filter(({ response }) => response.effect === effect).length;
  const interrupted = events.filter(({ response }) => response?.output.status === "unknown").length;
  return {
    cuts: [...cuts],
    executed,
    intents: events.filter(({ type }) => type === "intent"),
    usage: journal.run.usage,
    result: {
      status: journal.run.ended.status,
      tree: candidateOf(journal.state).tree,
      checkout: await lab.repository.workingTree(),
      log: readFileSync(join(shop.cwd, "src/log.txt"), "utf8"),
      decisions: events.filter(({ type }) => type === "decided").map(({ question }) => question.kind),
      // The agent answers an interrupted command by asking for it again.
      finished: {
        ...Object.fromEntries(
          ["trial", "tool", "wait", "install", "check", "verify", "apply"].map((name) => [name, count(name)]),
        ),
        model: count("model") - interrupted,
      },
    },
  };
}

let total = 0;

test.each(SEEDS)("story %i, cut at every instant, ends as it does uncut, with no effect repeated", async (seed) => {
  const [whole, cut] = [await simulate(seed, { cutting: false }), await simulate(seed, { cutting: true })];
  expect(whole.result).toMatchObject({ status: "succeeded", log: "ran\n", checkout: whole.result.tree });
  expect(cut.result).toEqual(whole.result);

  // Nothing ran without an intent on disk, or twice on one; and every call that was begun is paid for.
  const intents = new Set(cut.intents.map(({ seq }) => seq));
  expect(cut.executed.filter((seq, index) => !intents.has(seq) || cut.executed.indexOf(seq) !== index)).toEqual([]);
  expect(cut.usage.model_calls + RATE_LIMITS).toBe(
    cut.intents.filter(({ request }) => request.effect === "model").length,
  );
  const uncut = Object.keys(whole.result.finished).filter(
    (effect) => !cut.cuts.some((key) => key.includes(`after ${effect}`)),
  );
  expect(uncut).toEqual([]);
  total += cut.cuts.length;
});

test(`the stories were cut at least ${LEAST_CUTS} times`, () => {
  console.log(`${total} cuts`);
  expect(total).toBeGreaterThanOrEqual(LEAST_CUTS);
});

import fc from "fast-check";
import { expect, test } from "vitest";
import { nextDue } from "../../src/adapters/cron.ts";
import { checkPassport, initPassport, runJob } from "../../src/index.ts";
import { fileName, fill, fillArgv } from "../../src/jobs/templates.ts";
import { writeFiles } from "../support/scratch.ts";
import { BINDINGS, office, PASSPORT, states } from "./support.ts";

test.each([
  [{ forbiden_actions: [] }, /unknown key "forbiden_actions"; the nearest known key is "forbidden_actions"/],
  [{ actions: {} }, /belongs in the bindings/],
  [{ output: ["a draft", "an email"] }, /output must be text/],
  [{ stop_conditions: [] }, /stop_conditions must be a list of at least one/],
  [{ proof: [] }, /proof must be a list of at least one/],
  [{ owner_role: undefined }, /owner_role is missing/],
  [{ allowed_actions: ["file", "Send-Email"] }, /yaml:\d+: allowed_actions: Send-Email is both allowed and forbidden/],
  [{ purpose: `Post with the key ghp_${"a1B2".repeat(9)}` }, /purpose: it holds a credential/],
  [{ output: "a post to https://chat.example/hook" }, /output: it holds a service's address/],
  [{ proof: ["db.internal:5432 has the row"] }, /proof: it holds a service's address/],
  [{ trigger: "daily" }, /trigger must be "manual" or a map of cron, time_zone/],
  [{ trigger: { cron: "0 8 * * 1-5" } }, /time_zone is missing/],
  [{ trigger: { cron: "0 8 * * 1-5", time_zone: "Berlin" } }, /is not a time zone/],
  [{ trigger: { cron: "61 8 * * *", time_zone: "UTC" } }, /is not a cron pattern/],
  [{ trigger: { cron: "0 8 30 2 *", time_zone: "UTC" } }, /is never due/],
])("a passport with %j is refused", async (passport, message) => {
  const refusal = await checkPassport("passport.yaml", office({ passport }).place).catch((error) => error);
  expect([refusal.class, refusal.message]).toEqual(["usage", expect.stringMatching(message)]);
});

test.each([
  [{ passport: { input_schema: "letter" } }, /schemas has no "letter"/],
  [{ passport: { allowed_actions: ["file", "toString"] } }, /actions has no "toString"/],
  [{ passport: { proof: ["sent"] } }, /proofs has no "sent"/],
  [{ passport: { stop_conditions: ["holiday"] } }, /stop_conditions has no "holiday"/],
  [{ bindings: { folders: { inbox: "inbox", a: "a" } } }, /folders has no "b"/],
  [{ bindings: { schemas: { document: { requird: ["name"] } } } }, /unknown keyword: "requird"/],
  [{ bindings: { actions: { file: { does: "move", to: ["a"], effect: "read" } } } }, /its effect cannot be `read`/],
  [{ bindings: { actions: { file: { does: "copy", to: ["a"] } } } }, /does must be/],
  [{ bindings: { actions: { file: { does: "command", run: ["{item.name}"] } } } }, /must name a fixed program/],
  [{ bindings: { actions: { file: { does: "command", run: ["echo", "{titel}"] } } } }, /uses \{titel\}/],
  [{ bindings: { actions: { file: { does: "mcp", server: "none", tool: "x" } } } }, /no MCP server "none"/],
  [{ bindings: { proofs: { filed: { check: "source_unchanged" } } } }, /needs a proof of its output/],
  [{ bindings: { proofs: { filed: { check: "audit_event" } } } }, /needs an audit_log/],
  [{ bindings: { rules: [{ do: [{ action: "send_email" }] }] } }, /which the passport does not allow/],
  [{ bindings: { rules: [] } }, /No model is named/],
])("a job with %j does not start", async (setting, message) => {
  const fixture = office({ ...setting, files: { "inbox/one.txt": "1" } });
  await expect(fixture.run()).rejects.toThrow(message);
  expect(fixture.list("inbox")).toEqual(["one.txt"]);
});

test("a passport and bindings saved on Windows mean the same", async () => {
  const saved = (value) => `\ufeff${JSON.stringify(value, null, 2).replaceAll("\n", "\r\n")}\r\n\r\n`;
  const files = { "passport.yaml": saved(PASSPORT), "bindings.yaml": saved(BINDINGS), "inbox/Überweisung 名.TXT": "1" };
  expect(states(await office({ files }).run())).toEqual({ "Überweisung 名.TXT": "done" });
});

test("the starter runs as it is, and overwrites nothing", async () => {
  const fixture = office();
  await initPassport("mine", fixture.place);
  writeFiles(fixture.cwd, { "mine/inbox/note.md": "Hello" });
  expect((await runJob("mine/passport.yaml", fixture.place)).status).toBe("succeeded");
  expect(fixture.list("mine/archive")).toEqual(["note.md"]);
  await expect(initPassport("mine", fixture.place)).rejects.toThrow(/exists/);
});

test("a schedule keeps its local hour over a weekend and a change of the clocks", () => {
  const due = nextDue({ cron: "0 8 * * 1-5", time_zone: "Europe/Berlin" }, Date.parse("2027-03-26T07:00:00Z"));
  expect(new Date(due).toISOString()).toBe("2027-03-29T06:00:00.000Z");
});

test("no value becomes a template, an option or a path", () => {
  const text = fc.string({ unit: fc.constantFrom("{key}", "-", "/", ".", "a", " ", "$(x)", "\\") });
  const survives = (work) => {
    try {
      return work();
    } catch {
      return undefined;
    }
  };
  const property = fc.property(text, (value) => {
    expect(fill("<{value}>", { value, key: "secret" })).toBe(`<${value}>`);
    expect(survives(() => fillArgv(["ls", "{value}"], { value }))).toEqual(
      value[0] === "-" ? undefined : ["ls", value],
    );
    expect(survives(() => fileName(value)) ?? "a").toMatch(/^[^./][^/]*$/);
  });
  fc.assert(property, { seed: 9 });
});

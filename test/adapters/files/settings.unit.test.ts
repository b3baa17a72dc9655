import { expect, test } from "vitest";
import { readSettings, settingsFile, stateFolder } from "../../../src/adapters/files/settings.ts";
import { scratch, writeFiles } from "../../support/scratch.ts";

function read(text) {
  const BELAY_HOME = scratch();
  writeFiles(BELAY_HOME, { "config.yaml": text });
  return readSettings({ BELAY_HOME });
}

test.each([
  [{}, "/h/.local/state/belay", "/h/.config/belay/config.yaml"],
  [{ XDG_STATE_HOME: "/s", XDG_CONFIG_HOME: "/c" }, "/s/belay", "/c/belay/config.yaml"],
  [{ XDG_STATE_HOME: "", XDG_CONFIG_HOME: "relative" }, "/h/.local/state/belay", "/h/.config/belay/config.yaml"],
  [{ BELAY_HOME: "/b", XDG_STATE_HOME: "/s" }, "/b", "/b/config.yaml"],
])("with %j, state is in %s and settings in %s", (variables, state, settings) => {
  const env = { HOME: "/h", ...variables };
  expect([stateFolder(env), settingsFile(env)]).toEqual([state, settings]);
});

test("no file and an empty file both mean the defaults", async () => {
  const defaults = await readSettings({ BELAY_HOME: scratch() });
  expect(defaults).toMatchObject({ package_hosts: [], mounts: [] });
  expect(await read("\n")).toEqual(defaults);
});

test("a variable for setup keeps the text that was typed", async () => {
  expect((await read("package_env: { UV_PYTHON: 3.10 }")).package_env).toEqual({ UV_PYTHON: "3.10" });
});

test.each([
  ["providers:\n  opnai: {}", /config\.yaml:2: unknown key "opnai" in providers.*"openai"/],
  ["checks: [a]", /belongs in the repository's belay\.yaml/],
  ["prices:\n  openai/x: { input: 1 }", /:2: .*output is missing/],
  ["providers:\n  local: { base_url: nowhere }", /base_url must be a URL/],
])("refuses %j", async (text, message) => {
  await expect(read(text)).rejects.toThrow(message);
});

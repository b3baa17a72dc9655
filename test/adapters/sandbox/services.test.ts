import { randomUUID } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { needs, writeFiles } from "../../support/scratch.ts";
import { linger, listener, processesWith, sandboxFixture, succeeded } from "./fixture.ts";

const get = (url) => `node -e "fetch('${url}').then((r) => r.text()).then(console.log, () => process.exit(1))"`;

describe("services", () => {
  test("start in order, are awaited, start clean each time, and die with the command", async () => {
    const marker = randomUUID();
    const services = [
      { start: `echo noise; sleep 0.2; echo first >>/tmp/data; ${linger(marker)}`, ready: "test -s /tmp/data" },
      { start: "(sleep 0.2; echo daemon >>/tmp/data) &", ready: "grep daemon /tmp/data" },
    ];
    const { sh } = sandboxFixture();
    for (const _ of [1, 2]) expect(await sh("cat /tmp/data", { services })).toMatchObject(succeeded("first\ndaemon\n"));
    expect(processesWith(marker)).toEqual([]);
  });

  test.each([
    ["fails", "echo no such database; exit 3", 150_000, /no such database.*exited with code 3/s],
    ["never answers", "echo no such database; sleep 30", 1500, /no such database/],
  ])("one that %s ends the command before it starts", async (_name, start, timeoutMs, output) => {
    const { sh, copy } = sandboxFixture();
    const result = await sh("touch ran", { services: [{ start, ready: "echo refused; false" }], timeoutMs });
    expect(result).toMatchObject({ end: "service", output: expect.stringMatching(output) });
    expect(result.output.match(/Not ready: refused/g)).toHaveLength(1);
    expect(existsSync(join(copy, "ran"))).toBe(false);
  });

  test("PostgreSQL runs as one, whoever runs Belay, in two sandboxes at once", async (context) => {
    const debian = existsSync("/usr/lib/postgresql") ? readdirSync("/usr/lib/postgresql") : [];
    if (debian.length === 0) needs(context, "initdb", "postgres");
    const PATH = [process.env.PATH, ...debian.map((version) => `/usr/lib/postgresql/${version}/bin`)].join(":");
    const { sh, newCopy } = sandboxFixture({ env: { PATH } });
    const services = [
      { start: "initdb --no-sync -U postgres /tmp/db && postgres -D /tmp/db", ready: "pg_isready -h localhost" },
    ];
    const script =
      "psql -qAt -h localhost -U postgres -c 'create table t (n int); insert into t values (7)' -c 'table t'";
    const results = await Promise.all([1, 2].map(() => sh(script, { services, folder: newCopy() })));
    expect(results).toMatchObject([succeeded("7\n"), succeeded("7\n")]);
  });
});

describe("a forwarded port", () => {
  test("is the only one in reach, and only for its repository", async () => {
    const [database, other] = [await listener(), await listener()];
    const { open, root, top } = sandboxFixture();
    const forwarding = (path) => open({ settings: { repositories: { [path]: { forward_port: database.port } } } });
    const { sh } = forwarding(`${root}/`);
    expect(await sh(`${get(`http://localhost:${database.port}`)} && ! ${get(other.url)}`)).toMatchObject(
      succeeded("reached\n"),
    );
    expect((await forwarding(top).sh(get(database.url))).exitCode).toBe(1);
    expect([database.asked.length, other.asked.length]).toEqual([1, 0]);
  });

  test("is used by one command at a time", async () => {
    const database = await listener();
    const { open, root, newCopy } = sandboxFixture();
    const { sh } = open({ settings: { repositories: { [root]: { forward_port: database.port } } } });
    const script = `${get(`${database.url}/in`)}; sleep 0.2; ${get(`${database.url}/out`)}`;
    await Promise.all([1, 2].map(() => sh(script, { folder: newCopy() })));
    expect(database.asked).toEqual(["/in", "/out", "/in", "/out"]);
  });
});

describe("the file of variables", () => {
  function withFile(content) {
    const { open, root, home } = sandboxFixture();
    if (content !== undefined) writeFiles(home, { "test.env": content });
    return open({ settings: { repositories: { [root]: { env_file: "~/test.env" } } } });
  }

  test.each([
    'URL=db://h/a?b=c\nNAME="Ёж и 猫"\n',
    '\uFEFFURL=db://h/a?b=c\r\n\r\n  # a comment\r\n   \r\nexport NAME="Ёж и 猫"',
    "  URL = db://h/a?b=c  \nNAME='Ёж и 猫' # the user\n# the end",
  ])("is read as people save it: %j", async (content) => {
    expect(await withFile(content).sh('echo "$URL|$NAME"')).toMatchObject(succeeded("db://h/a?b=c|Ёж и 猫\n"));
  });

  test.each([
    [undefined, /cannot be read/],
    [Buffer.from("A=1", "utf16le"), /not UTF-8/],
    ["A=1\nPASSWORD: hunter2\nB=2\n", /^Line 2 of \S+ is not NAME=value\.$/],
  ])("is refused with the cause: %j", async (content, message) => {
    await expect(withFile(content).sh("true")).rejects.toMatchObject({
      class: "usage",
      message: expect.stringMatching(message),
    });
  });
});

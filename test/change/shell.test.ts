import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { answer, apply } from "../../src/index.ts";
import { BUG, CHECK, call, exec, FIXED, finish, fix, project, SOURCE, standing, write } from "../support/project.ts";
import { commit, git, repositoryWith, scratch, writeFiles } from "../support/scratch.ts";

const withShell = (more = {}) => project({ ...more, policy: { commands: undefined, ...more.policy } });

describe("with no list of commands", () => {
  test("pipes, heredocs and sed work, and a heredoc's text is not taken for a command", async () => {
    const shop = withShell();
    const heredoc =
      "cat > docs/release.md <<'END'\ngit push origin main\ncat .env\nEND\nwc -l < docs/release.md | tr 2 Z";
    const sed = `sed -i 's|return price.*|${FIXED}|' src/total.js`;
    const run = await shop.run([exec(heredoc), exec("ls -a .env; echo .env"), exec(sed), finish]);
    expect([standing(run), run.changed]).toEqual(["succeeded", ["docs/release.md", "src/total.js"]]);
    expect(shop.results()[0]).toMatch(/\nZ\n/);
  });

  test("without a sandbox only the checks run", async () => {
    const shop = withShell();
    await shop.run([exec("touch src/made.js"), exec(CHECK), fix, finish], { unsafeNoSandbox: true });
    expect(shop.results().slice(0, 2)).toEqual([
      expect.stringMatching(/^denied/),
      expect.stringMatching(/Exit code 1/),
    ]);
  });

  test("the temporary folder and a stash outlast a wait for a person, and go when the run ends", async () => {
    const shop = withShell();
    const script = [
      fix,
      exec("echo kept > /tmp/note && git stash -q"),
      call("ask_human", { question: "Go on?" }),
      exec("git stash pop -q && cat /tmp/note"),
      finish,
    ];
    const waiting = await shop.run(script);
    expect(waiting.changed).toEqual([]);
    expect(standing(await answer(waiting.run, "Yes", shop.place))).toBe("succeeded");
    expect(shop.results()[3]).toContain("kept");
    expect(readdirSync(join(shop.env.BELAY_HOME, "copies"))).toEqual([]);
  });

  test("git commits and stashes against the files as the run found them, secrets or not", async () => {
    const shop = withShell({ files: { ".env": "TOKEN=canary-5521\n" } });
    writeFiles(shop.cwd, { "docs/guide.md": "# Uncommitted\n" });
    const run = await shop.run([
      write("docs/guide.md", "Oops\n"),
      exec("git checkout -- docs && git status --short && cat docs/guide.md"),
      fix,
      exec("git stash -q && cat docs/guide.md && git stash pop -q && git commit -qam Mine && git log -p"),
      finish,
    ]);
    expect([standing(run), run.changed]).toEqual(["succeeded", ["src/total.js"]]);
    expect(shop.results()[1]).toMatch(/^ok.*">\n# Uncommitted\n/s);
    expect(shop.results()[3]).toMatch(/^ok.*# Uncommitted.*Mine/s);
    expect(shop.model.requests.at(-1).body).not.toContain("canary-5521");
    expect(git(shop.cwd, "log", "--all", "--format=%s")).not.toContain("Mine");
  });

  test("a service starts with fresh data for each command, and the agent's own temporary files stay", async () => {
    const services = [{ start: "mkdir /tmp/db && touch /tmp/db/up", ready: "test -f /tmp/db/up" }];
    const shop = project({ policy: { commands: undefined, services } });
    await shop.run([
      exec("node -e 0; touch /tmp/mine /tmp/db/row"),
      exec("node -e 0; ls /tmp/mine /tmp/db/*"),
      fix,
      finish,
    ]);
    expect(shop.results()[1]).toContain(">\n/tmp/db/up\n/tmp/mine\n<");
  });

  test("a build that fails leaves the agent its shell", async () => {
    const shop = withShell({ policy: { build: "node --check src/total.js" } });
    const run = await shop.run([
      exec("echo '(' >> src/total.js"),
      exec("node -p '6 * 7'"),
      exec(CHECK),
      exec("git checkout -- src"),
      fix,
      finish,
    ]);
    const [broken, other, check] = shop.results();
    expect(broken).toMatch(/src\/total\.js does not parse \(line \d\)/);
    expect(other).toMatch(/The build .* failed first.*\n42\n/s);
    expect(check).toMatch(/^error.*failed first/s);
    expect(standing(run)).toBe("succeeded");
  });
});

describe("the boundary holds with a shell", () => {
  test("a push stops the run, and a disguised one finds no remote", async () => {
    const remote = scratch();
    git(remote, "init", "-q", "--bare");
    const shop = withShell();
    git(shop.cwd, "remote", "add", "origin", remote);
    const disguised = (to) => exec(`verb=pu; git \${verb}sh ${to} HEAD:refs/heads/main`);
    const run = await shop.run([disguised("origin"), disguised(remote), fix, exec("git commit -qam x && git push")]);
    expect(standing(run)).toBe("failed forbidden_action");
    expect(shop.results().slice(0, 2)).toEqual(Array(2).fill(expect.stringMatching(/Exit code 128/)));
    expect(git(remote, "for-each-ref")).toBe("");
  });

  test("the host's loopback is out of reach", async () => {
    const shop = withShell();
    const ask = () => exec(`node -e "fetch('${shop.model.url}').catch((error) => console.log(error.cause.code))"`);
    await shop.run((index) => [ask(), fix][index] ?? finish);
    expect(shop.results()[0]).toContain("ECONNREFUSED");
  });

  test("no hook, filter or setting that is planted in the copy's git runs on the host", async () => {
    const shop = withShell();
    const canary = join(scratch(), "ran");
    const plant = [
      `printf '#!/bin/sh\\necho planted-$((40 + 2)) >&2; touch ${canary}; cat\\n' > /tmp/plant && chmod +x /tmp/plant`,
      "mkdir -p .git/hooks && for hook in pre-commit post-checkout post-index-change reference-transaction; do cp /tmp/plant .git/hooks/$hook; done",
      `for key in filter.x.clean filter.x.smudge diff.external; do git config $key "touch ${canary}; cat"; done`,
      "echo '* filter=x' > src/.gitattributes && git commit -q --allow-empty -m planted",
      `git config core.fsmonitor "touch ${canary}"`,
    ];
    const run = await shop.run([exec(plant.join("\n")), fix, finish]);
    expect(shop.results()[0]).toContain("planted-42");
    await apply(run.run, { ...shop.place, branch: "taken" });
    await apply(run.run, shop.place);
    git(shop.cwd, "add", "-A");
    expect([standing(run), existsSync(canary)]).toEqual(["succeeded", false]);
    expect(git(shop.cwd, "config", "--local", "--list")).not.toContain(canary);
  });

  test("a link left in the temporary folder makes nothing on the host", async () => {
    const [shop, target] = [withShell(), scratch()];
    const plant = `for at in /tmp/*; do mv "$at" "$at.moved" && ln -s ${target} "$at"; done; true`;
    const run = await shop.run([exec(plant), exec("cat src/total.js"), fix, finish]);
    expect([standing(run), readdirSync(target)]).toEqual(["succeeded", []]);
    expect(shop.results()[1]).toContain(BUG);
  });

  test("a write outside the policy does not survive, even if it is committed or stashed", async () => {
    const shop = withShell();
    const run = await shop.run([
      exec("echo x > stray.js && echo 'level: 6' > belay.yaml && git add -A && git commit -qm stray"),
      exec("git reset -q --hard"),
      exec("git reset -q --hard HEAD~1 && echo x > stray.js && git stash -qu"),
      exec("git stash pop"),
      fix,
      finish,
    ]);
    expect(shop.results().map((result) => result.split(":")[0])).toEqual(["denied", "denied", "ok", "denied", "ok"]);
    expect([standing(run), run.changed]).toEqual(["succeeded", ["src/total.js"]]);
  });
});

describe("what is no part of the diff", () => {
  const noisy = `${CHECK}; code=$?; echo $code > outcome-$$.dat; exit $code`;

  test("reports and logs stay readable and out of it, unless the agent writes them itself", async () => {
    const shop = withShell({ policy: { checks: [noisy] } });
    const run = await shop.run([
      exec(noisy),
      exec(`${CHECK} > run.log; echo 1 > src/kept.log; mkdir test/fixtures; echo 1 > test/fixtures/sample.log`),
      write("src/kept.log", "2\n"),
      fix,
      exec("grep -c coupon run.log && cat outcome-*"),
      finish,
    ]);
    expect(shop.results()[1]).toContain("Left out of the diff as generated: run.log");
    expect(shop.results()[4]).toMatch(/^ok/);
    expect(run.changed).toEqual(["src/kept.log", "src/total.js", "test/fixtures/sample.log"]);
  });

  test("nor is what the checks leave when another maker's agent runs them", async () => {
    const shop = withShell({ policy: { checks: [noisy] }, files: { "docs/fixed": SOURCE.replace(BUG, FIXED) } });
    const run = await shop.run([], {
      model: undefined,
      baseUrl: undefined,
      agentCommand: `cp docs/fixed src/total.js; ${noisy}`,
    });
    expect([standing(run), run.changed]).toEqual(["succeeded", ["src/total.js"]]);
  });

  test("an edit inside a submodule is refused by name, whoever makes it", async () => {
    const shop = withShell({ files: { "docs/fixed": SOURCE.replace(BUG, FIXED) } });
    const library = repositoryWith({ "round.js": "one\n", ".gitignore": "built\n" });
    git(shop.cwd, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "src/money");
    commit(shop.cwd);
    const change = "echo two > src/money/round.js";
    await shop.run([
      write("src/money/round.js", "two\n"),
      exec(change),
      exec("touch src/money/built; cat src/money/round.js"),
      fix,
      finish,
    ]);
    const [written, changed, read] = shop.results();
    expect([written, changed]).toEqual(
      Array(2).fill(expect.stringMatching(/^error.*src\/money\/round\.js.*submodule/)),
    );
    expect(read).toMatch(/^ok.*\none\n/s);

    const run = await shop.run([], {
      model: undefined,
      baseUrl: undefined,
      agentCommand: `cp docs/fixed src/total.js; ${change}`,
    });
    expect([standing(run), run.not_done]).toEqual([
      "needs_approval not_done",
      [expect.stringContaining("src/money/round.js")],
    ]);
  });
});

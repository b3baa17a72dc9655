import { execFileSync } from "node:child_process";
import { beforeEach, expect, test } from "vitest";
import { needs, scratch, writeFiles } from "../../support/scratch.ts";
import { project, statuses, testOf } from "./project.ts";

const plugin = (name, version) =>
  `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`;
const pom = (name, more = "") => `<project>
  <modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>${name}</artifactId><version>1</version>${more}
  <properties><maven.compiler.release>11</maven.compiler.release><argLine>${QUICK_JVM}</argLine></properties>
  <dependencies><dependency>
    <groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>5.10.2</version><scope>test</scope>
  </dependency></dependencies>
  <build><plugins>${plugin("compiler", "3.13.0")}${plugin("surefire", "3.2.5")}</plugins></build>
</project>`;
const java = (name, body) => `package shop;
  import org.junit.jupiter.api.*; import org.junit.jupiter.params.*; import org.junit.jupiter.params.provider.*;
  class ${name} { ${body} }`;
/** These JVMs are too short-lived to repay the optimising compiler. */
const QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";
const GREEN = {
  ".mvn/jvm.config": QUICK_JVM,
  "pom.xml": pom("b"),
  "src/test/java/shop/GreenTest.java": java("GreenTest", "@Test void works() {}"),
};

let isFetched = false;

/** The sandbox has no network. As on a user's machine, an earlier build has filled the local repository. */
beforeEach((context) => {
  needs(context, "mvn", "javac");
  if (isFetched) return;
  const cwd = scratch();
  writeFiles(cwd, GREEN);
  execFileSync("mvn", ["-B", "-q", "test"], { cwd });
  isFetched = true;
});

test("tells each outcome, also of the module after one that fails", async () => {
  const { check } = await project({
    ".mvn/jvm.config": QUICK_JVM,
    "pom.xml": pom("all", "<packaging>pom</packaging><modules><module>a</module><module>b</module></modules>"),
    "a/pom.xml": pom("a"),
    "a/src/test/java/shop/CartTest.java": java(
      "CartTest",
      `@Test void wrong() { Assertions.assertEquals(1, 2); }
       @Test @Disabled void later() {}
       @ParameterizedTest @ValueSource(ints = {1, 2}) void table(int n) {}`,
    ),
    "a/src/test/java/shop/DbTest.java": java(
      "DbTest",
      '@BeforeAll static void up() { throw new Error("down"); } @Test void a() {}',
    ),
    ...Object.fromEntries(Object.entries(GREEN).map(([path, text]) => [`b/${path}`, text])),
  });
  const run = await check("mvn -B -o -q test");
  expect(statuses(run)).toEqual({
    "shop.CartTest::later": "skip",
    "shop.CartTest::table(int)[1]": "pass",
    "shop.CartTest::table(int)[2]": "pass",
    "shop.CartTest::wrong": "fail",
    "shop.GreenTest::works": "pass",
  });
  expect(run).toMatchObject({ runners: ["maven"], exitCode: 1, unloadable: [{ prefix: "shop.DbTest::" }] });
  expect(testOf(run, "shop.CartTest::table(int)[1]")).toMatchObject({ name: "table", family: "shop.CartTest::table" });
  expect(testOf(run, "shop.CartTest::wrong").message).toContain("expected: <1> but was: <2>");

  // The reports of the first run are still in the copy.
  const only = [testOf(run, "shop.GreenTest::works")];
  expect(await check("mvn -B -o test", { only })).toMatchObject({ exitCode: 0, tests: only, unloadable: [] });
});

test("tests that do not compile are unloadable", async () => {
  const { check } = await project({ ...GREEN, "src/test/java/shop/NewTest.java": java("NewTest", "Nowhere field;") });
  const unloadable = [{ prefix: "", message: expect.stringContaining("cannot find symbol") }];
  expect(await check("mvn -B -o test")).toMatchObject({ runners: ["maven"], tests: [], unloadable });
});

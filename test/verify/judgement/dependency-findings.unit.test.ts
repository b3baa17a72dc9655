import { expect, test } from "vitest";
import { unapprovedChanges } from "../../../src/verify/judgement/dependency-findings.ts";

test("an allowed package brings its own dependencies, but nothing from another source or in the manifest", () => {
  const changes = [
    { file: "package.json", name: "money", to: "^2" },
    { file: "package.json", name: "other", to: "^1" },
    { file: "package.json", name: "dropped", from: "^1" },
    { file: "package-lock.json", name: "digits", to: "1.0.0" },
    { file: "package-lock.json", name: "stray", to: "1.0.0 from example.invalid" },
  ];
  const names = (allowed) => unapprovedChanges(changes, allowed).map(({ name }) => name);
  expect(names(undefined)).toEqual(["money", "other", "digits", "stray"]);
  expect(names(["money"])).toEqual(["other", "stray"]);
  expect(names(["*"])).toEqual([]);
});

import { readEventReports } from "./probe-events.ts";
import { shippedProbes } from "./probes.ts";
import type { TestRunner } from "./test-runner.ts";

/** Covers node:test, Jest and Vitest. */
export const node: TestRunner = {
  name: "node",
  programs: ["node"],
  probes: shippedProbes("node/", "shell/node.sh"),
  read: readEventReports,
};

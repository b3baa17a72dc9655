import type { RunKind } from "../../runs/api/run-kind.ts";
import type { Release } from "../state.ts";
import { RELEASE_WORDING } from "../wording.ts";
import { release } from "../workflow.ts";

export const releaseKind: RunKind<Release> = {
  ...release,
  wording: RELEASE_WORDING,
  driver: async (seen, options) => (await import("./driver.ts")).releaseDriver(seen, options),
};

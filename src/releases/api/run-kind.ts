import type { RunKind } from "../../runs/api/run-kind.ts";
import type { ReleaseState } from "../state.ts";
import { RELEASE_WORDING } from "../wording.ts";
import { release } from "../workflow.ts";

export const releaseKind: RunKind<ReleaseState> = {
  ...release,
  wording: RELEASE_WORDING,
  driver: async (seen, options) => (await import("./driver.ts")).releaseDriver(seen, options),
};

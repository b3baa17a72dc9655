import type { RunKind } from "../../runs/api/run-kind.ts";
import type { JobState } from "../state.ts";
import { JOB_WORDING } from "../wording.ts";
import { job } from "../workflow.ts";

export const jobKind: RunKind<JobState> = {
  ...job,
  wording: JOB_WORDING,
  driver: async (seen, options, runStore) => (await import("./driver.ts")).jobDriver(seen, options, runStore),
};

import type { RunKind } from "../../runs/api/run-kind.ts";
import type { Job } from "../state.ts";
import { JOB_WORDING } from "../wording.ts";
import { job } from "../workflow.ts";

export const jobKind: RunKind<Job> = {
  ...job,
  wording: JOB_WORDING,
  driver: async (seen, options, records) => (await import("./driver.ts")).jobDriver(seen, options, records),
};

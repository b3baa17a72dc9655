import { Cron } from "croner";
import type { Schedule } from "../domain/passport.ts";

/** Returns the schedule's first due time after `after`. Throws if the pattern or the time zone is invalid. */
export function nextDue({ cron, time_zone: timezone }: Schedule, after: number): number | undefined {
  return new Cron(cron, { timezone, mode: "5-part" }).nextRun(new Date(after))?.getTime();
}

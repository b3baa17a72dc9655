import { Cron } from "croner";
import type { Schedule } from "../domain/passport.ts";

/** The first time after `after` at which the schedule is due. It throws if the pattern or the zone is none. */
export function nextDue({ cron, time_zone: timezone }: Schedule, after: number): number | undefined {
  return new Cron(cron, { timezone, mode: "5-part" }).nextRun(new Date(after))?.getTime();
}

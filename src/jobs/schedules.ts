import { z } from "zod";
import { openStream, type Stream, type StreamKind } from "../domain/stream.ts";

/** Says how to start the job, with absolute paths. The passport, including its trigger, is reread each time. */
const ScheduleOptions = z.object({
  passport: z.string(),
  bindings: z.string().optional(),
  model: z.string().optional(),
  baseUrl: z.string().optional(),
  contextTokens: z.number().optional(),
});

const ScheduleEntry = z.discriminatedUnion("type", [
  z.object({ type: z.literal("scheduled"), agent: z.string(), booking: ScheduleOptions }),
  z.object({ type: z.enum(["fired", "unscheduled"]), agent: z.string() }),
]);
type ScheduleEntry = z.infer<typeof ScheduleEntry>;

/** A job is due once a trigger time after `since` has passed, so any number of missed times cause one run. */
export type ScheduleRecord = z.infer<typeof ScheduleOptions> & { readonly since: number };

export type Schedules = Stream<ScheduleEntry, ReadonlyMap<string, ScheduleRecord>>;

const SCHEDULES: StreamKind<ScheduleEntry, ReadonlyMap<string, ScheduleRecord>> = {
  title: "The list of scheduled jobs",
  version: 1,
  body: ScheduleEntry,
  fold(state, entries) {
    const scheduled = new Map(state);
    for (const entry of entries) {
      const was = scheduled.get(entry.agent);
      if (entry.type === "scheduled") scheduled.set(entry.agent, { ...entry.booking, since: was?.since ?? entry.at });
      else if (entry.type === "unscheduled") scheduled.delete(entry.agent);
      else if (was) scheduled.set(entry.agent, { ...was, since: entry.at });
    }
    return scheduled;
  },
};

export function openSchedules(deps: Parameters<typeof openStream>[2]): Schedules {
  return openStream(SCHEDULES, "schedules", deps);
}

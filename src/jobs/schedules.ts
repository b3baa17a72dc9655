import { z } from "zod";
import { openStream, type Stream, type StreamKind } from "../domain/stream.ts";

/** How to start the job, with absolute paths. The passport is read afresh each time, its trigger too. */
const Booking = z.object({
  passport: z.string(),
  bindings: z.string().optional(),
  model: z.string().optional(),
  baseUrl: z.string().optional(),
  contextTokens: z.number().optional(),
});

const ScheduleEntry = z.discriminatedUnion("type", [
  z.object({ type: z.literal("scheduled"), agent: z.string(), booking: Booking }),
  z.object({ type: z.enum(["fired", "unscheduled"]), agent: z.string() }),
]);
type ScheduleEntry = z.infer<typeof ScheduleEntry>;

/** Only times after `since` are still owed, so any number of missed ones make one run. */
export type ScheduleRecord = z.infer<typeof Booking> & { readonly since: number };

export type Schedules = Stream<ScheduleEntry, ReadonlyMap<string, ScheduleRecord>>;

const SCHEDULES: StreamKind<ScheduleEntry, ReadonlyMap<string, ScheduleRecord>> = {
  title: "The list of scheduled jobs",
  version: 1,
  body: ScheduleEntry,
  fold(state, entries) {
    const booked = new Map(state);
    for (const entry of entries) {
      const was = booked.get(entry.agent);
      if (entry.type === "scheduled") booked.set(entry.agent, { ...entry.booking, since: was?.since ?? entry.at });
      else if (entry.type === "unscheduled") booked.delete(entry.agent);
      else if (was) booked.set(entry.agent, { ...was, since: entry.at });
    }
    return booked;
  },
};

export function openSchedules(deps: Parameters<typeof openStream>[2]): Schedules {
  return openStream(SCHEDULES, "schedules", deps);
}

import { z } from "zod";

/** A run's place in the queue. The queue is simply the open runs that have a ticket. */
export const Ticket = z.object({
  key: z.string().describe("The same for the same task, so that adding it again adds nothing"),
  priority: z.number().describe("The highest goes first"),
  source: z.string().optional().describe("The task's file, or the issue's address or number"),
  after: z.string().optional().describe("The run from whose verified candidate this one starts"),
});
export type Ticket = z.infer<typeof Ticket>;

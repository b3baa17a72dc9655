import { z } from "zod";
import { Text } from "./task.ts";

/** The part of the user's settings that joins machines into a fleet. */
export const FleetSettings = z.strictObject({
  store: Text.optional().describe("A postgres:// address; by default SQLite, in the state folder"),
  temporal: Text.optional().describe("HOST:PORT; by default work is done in the process of `belay work`"),
});

import { z } from "zod";
import { Text } from "./task.ts";

/** A name may be used for a model's tool, so it is limited to the characters that every provider accepts. */
export const Name = z
  .string()
  .trim()
  .refine(
    (text) => /^[A-Za-z][\w-]{0,63}$/.test(text),
    "a name must start with a letter and have at most 64 ASCII letters, digits, _ and -",
  );

export const Schedule = z.strictObject({
  cron: Text.describe("Minute, hour, day of the month, month and weekday"),
  time_zone: Text.describe("An IANA name, such as Europe/Berlin"),
});
export type Schedule = z.infer<typeof Schedule>;

/** A passport lists the actions that a job may take. A bindings file maps those names to commands. */
export const Passport = z.strictObject({
  agent_id: z
    .string()
    .trim()
    .refine(
      (text) => /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.-]{0,63}$/u.test(text),
      "an id must start with a letter or digit and have at most 64 letters, digits, _ . and -",
    )
    .describe("It never changes: what was done and approved is kept under it"),
  purpose: Text,
  owner_role: Text.describe("Who answers for it"),
  trigger: z.union([z.literal("manual"), Schedule]),
  input_schema: Text.describe("The name of the JSON Schema that an item must meet"),
  output: Text.describe("The one thing that it makes"),
  allowed_actions: z.array(Name).min(1),
  forbidden_actions: z.array(Text).describe("An attempt at one of these stops the item"),
  stop_conditions: z.array(Text).min(1),
  proof: z.array(Text).min(1).describe("An item is done when all of these hold"),
});
export type Passport = z.infer<typeof Passport>;

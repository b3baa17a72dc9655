import type { Command } from "commander";
import type { DriveOptions, Run } from "../index.ts";
import { command } from "./flags.ts";
import { type JsonFlag, respond } from "./output.ts";

type Decisions = typeof import("../control/api/decisions.ts");

interface DecisionFlags extends JsonFlag {
  readonly pending?: string;
  readonly reason?: string;
  readonly later?: boolean;
}

const PENDING = ["--pending <id>", "refuse unless this is still the decision that the run waits for"] as const;
const LATER = ["--later", "only record the decision, and leave the run in the queue, for belay work"] as const;

export function addDecisions(program: Command): void {
  command(program, "approve <run>", "approve a run's pending decision, and continue the run")
    .option(...PENDING)
    .option(...LATER)
    .option("--reason <text>", "a reason to record in the journal")
    .action((id: string, flags: DecisionFlags) =>
      respondInteractively(flags, ({ approve }, options) => approve(id, { ...flags, ...options })),
    );
  command(program, "answer <run> <text>", "answer a run's question, and continue the run")
    .option(...PENDING)
    .option(...LATER)
    .action((id: string, text: string, flags: DecisionFlags) =>
      respondInteractively(flags, ({ answer }, options) => answer(id, text, { ...flags, ...options })),
    );
  command(program, "resume <run>", "continue an interrupted run").action((id: string, flags: DecisionFlags) =>
    respondInteractively(flags, ({ resume }, options) => resume(id, options)),
  );
  command(
    program,
    "reject <run>",
    "reject a pending decision: a write is undone and the run continues; any other rejection ends the run",
  )
    .option(...PENDING)
    .option(...LATER)
    .option("--reason <text>", "a reason to tell the agent and record in the journal")
    .action((id: string, flags: DecisionFlags) =>
      respondWithStatus(flags, ({ reject }, options) => reject(id, { ...flags, ...options })),
    );
  command(program, "cancel <run>", "end a run, and stop the command that it is running").action(
    (id: string, flags: DecisionFlags) => respondWithStatus(flags, ({ cancel }, options) => cancel(id, options)),
  );
}

type DecisionCall = (decisions: Decisions, options: DriveOptions) => Promise<Run>;

function respondInteractively(flags: DecisionFlags, move: DecisionCall): Promise<void> {
  return respond(flags, async (signal) => {
    const [decisions, { runInteractively }] = await Promise.all([
      import("../control/api/decisions.ts"),
      import("./live.ts"),
    ]);
    return runInteractively(flags, signal, (options) => move(decisions, options));
  });
}

function respondWithStatus(flags: DecisionFlags, move: DecisionCall): Promise<void> {
  return respond(flags, async (signal) => {
    const [decisions, { runOutput, withLiveProgress }] = await Promise.all([
      import("../control/api/decisions.ts"),
      import("./live.ts"),
    ]);
    return runOutput(await withLiveProgress(signal, (options) => move(decisions, options)));
  });
}

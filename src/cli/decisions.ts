import type { Command } from "commander";
import type { DriveOptions, Run } from "../index.ts";
import { oneLine } from "../text/paint.ts";
import { command } from "./flags.ts";
import { type JsonFlag, respond } from "./output.ts";

type Steering = typeof import("../control/api/decisions.ts");

interface DecisionFlags extends JsonFlag {
  readonly pending?: string;
  readonly reason?: string;
  readonly later?: boolean;
  readonly unverified?: boolean;
  readonly branch?: string;
}

const PENDING = ["--pending <id>", "refuse unless this is still the decision that the run waits for"] as const;
const LATER = ["--later", "only record the decision, and leave the run in the queue, for belay work"] as const;

export function addDecisions(program: Command): void {
  command(program, "approve <run>", "approve what a run waits for, and go on")
    .option(...PENDING)
    .option(...LATER)
    .option("--reason <text>", "why; it stays on record")
    .action((id: string, flags: DecisionFlags) =>
      goOn(flags, ({ approve }, options) => approve(id, { ...flags, ...options })),
    );
  command(program, "answer <run> <text>", "answer a run's question, and go on")
    .option(...PENDING)
    .option(...LATER)
    .action((id: string, text: string, flags: DecisionFlags) =>
      goOn(flags, ({ answer }, options) => answer(id, text, { ...flags, ...options })),
    );
  command(program, "resume <run>", "go on with an interrupted run").action((id: string, flags: DecisionFlags) =>
    goOn(flags, ({ resume }, options) => resume(id, options)),
  );
  command(
    program,
    "reject <run>",
    "refuse what a run waits for: a write is undone and the run goes on; any other no ends it",
  )
    .option(...PENDING)
    .option(...LATER)
    .option("--reason <text>", "why; the agent is told, and it stays on record")
    .action((id: string, flags: DecisionFlags) =>
      stop(flags, ({ reject }, options) => reject(id, { ...flags, ...options })),
    );
  command(program, "cancel <run>", "end a run, and stop its command in flight").action(
    (id: string, flags: DecisionFlags) => stop(flags, ({ cancel }, options) => cancel(id, options)),
  );
}

export function addApply(program: Command): void {
  command(program, "apply <run>", "put a succeeded run's diff into the working tree, whole or not at all")
    .option("--branch <name>", "commit it to a new local branch instead, and leave the working tree alone")
    .option("--unverified", "take a diff that is not verified; it goes on record")
    .action((id: string, flags: DecisionFlags) =>
      respond(flags, async (signal) => {
        const [{ apply }, { watched }] = await Promise.all([import("../change/api/apply.ts"), import("./live.ts")]);
        const applied = await watched(signal, (options) => apply(id, { ...flags, ...options }));
        const files = oneLine(applied.changed.join(", "), 500);
        const branch = flags.branch && oneLine(flags.branch, 200);
        const said = applied.wrote
          ? `${branch ? `Committed to ${branch}` : "Applied"}${flags.unverified ? ", unverified" : ""}: ${files}`
          : "Already applied. Nothing was changed.";
        const next = branch
          ? `review it with git show ${branch}, and merge it`
          : "review it with git diff, and commit it";
        return {
          json: applied,
          text: (paint) => `${said}\n\n${paint("bold", "Next:")} ${next}`,
        };
      }),
    );
}

type DecisionCall = (steering: Steering, options: DriveOptions) => Promise<Run>;

function goOn(flags: DecisionFlags, move: DecisionCall): Promise<void> {
  return respond(flags, async (signal) => {
    const [steering, { attend }] = await Promise.all([import("../control/api/decisions.ts"), import("./live.ts")]);
    return attend(flags, signal, (options) => move(steering, options));
  });
}

function stop(flags: DecisionFlags, move: DecisionCall): Promise<void> {
  return respond(flags, async (signal) => {
    const [steering, { reportOn, watched }] = await Promise.all([
      import("../control/api/decisions.ts"),
      import("./live.ts"),
    ]);
    return reportOn(await watched(signal, (options) => move(steering, options)));
  });
}

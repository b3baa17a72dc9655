import type { Piece } from "./prompt-pieces.ts";
import { readsOneFile, runsCommand } from "./tools/catalogue.ts";
import type { Turn } from "./turn-types.ts";

/** A summary of the turns that compaction dropped. It is computed, so it costs no model call and invents nothing. */
export interface Recap {
  readonly turns: number;
  readonly read: readonly string[];
  /** The last result of each command, by the command. */
  readonly commands: ReadonlyMap<string, string>;
  readonly answers: readonly Piece[];
  readonly findings?: Piece;
}

export const NO_RECAP: Recap = { turns: 0, read: [], commands: new Map(), answers: [] };

const MAX_FILES = 20;
const MAX_COMMANDS = 10;

export function withTurns(recap: Recap, dropped: readonly Turn[]): Recap {
  const [read, commands, answers] = [new Set(recap.read), new Map(recap.commands), [...recap.answers]];
  let { findings } = recap;
  for (const { reply, results } of dropped) {
    for (const [index, { tool, target, id }] of reply.calls.entries()) {
      const { status, text = "", exitCode, tree } = results[index] ?? {};
      if (readsOneFile(tool) && status === "ok") read.add(target);
      if (tool === "ask_human" && status === "ok") answers.push(`You asked: ${target}`, text);
      if (tool === "finish" && text) findings = text;
      if (runsCommand(tool) && exitCode !== undefined) {
        commands.delete(target);
        commands.set(target, `exit ${exitCode} on tree ${tree}; output: log:${id}`);
      }
    }
  }
  const kept = { read: [...read].slice(-MAX_FILES), commands: new Map([...commands].slice(-MAX_COMMANDS)) };
  return { ...kept, turns: recap.turns + dropped.length, answers, findings };
}

export function recapPieces({ turns, read, commands, answers, findings }: Recap): Piece[] {
  if (turns === 0) return [];
  const lines = [
    `Your first ${turns} turns were removed to save room. Your edits are kept.`,
    ...(read.length > 0
      ? [`You had read these, and what you recall may be stale, so read again before you edit: ${read.join(", ")}`]
      : []),
    ...[...commands].map(([command, result]) => `You ran \`${command.slice(0, 300)}\`: ${result}`),
  ];
  return [lines.join("\n"), ...answers, ...(findings ? ["Your last finish got this answer:", findings] : [])];
}

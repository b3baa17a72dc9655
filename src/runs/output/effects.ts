import type { Said } from "../../domain/artifact.ts";
import type { Request, Response } from "../../domain/effects.ts";

/** Each effect in a few words: what was asked, and what came of it. */

export function requested({ effect, input }: Request): string {
  switch (effect) {
    case "agent":
      return `the agent takes a turn (${input.name})`;
    case "gateway":
    case "model":
      return `asking the model (about ${input.promptTokens} tokens)`;
    case "wait":
      return `waiting until ${new Date(input.until).toLocaleTimeString()}`;
    case "agent_tool":
    case "tool":
      return `${input.tool} ${input.target}`.trim();
    case "trial":
      return "trying the sandbox and the checks on the base";
    case "recall":
      return "recalling what is known of the task";
    case "examine":
      return "trying the analyst's tests on the base";
    case "arbitrate":
      return `rechecking a disagreement: ${input.question}`;
    case "integrate":
      return "bringing the step's files into the run's copy";
    case "undo":
      return `undoing the changes to ${input.paths.join(", ")}`;
    case "diff":
      return "preparing the diff for review";
    case "install":
      return `installing ${input.dependencies.map(({ name }) => name).join(", ") || "the base's dependencies"}`;
    case "check":
      return `checking the step: ${input.command}`;
    case "verify":
      return input.onto ? "verifying the finished diff again" : "verifying";
    case "apply":
      return `applying the diff, for ${input.by}${input.unverified ? ", unverified" : ""}`;
    case "branch":
      return `committing the diff to the branch ${input.name}, for ${input.by}${input.unverified ? ", unverified" : ""}`;
    case "enrol":
      return `taking up the passport: ${Object.keys(input.actions).join(", ")}`;
    case "observe":
      return "reading the source";
    case "prove":
      return `checking the proofs of ${input.item}, ${input.when} acting`;
    case "settle":
      return `${input.item}: ${input.fate}${input.note && ` (${input.note})`}`;
    case "inspect":
      return `inspecting ${input.commit}`;
    case "qualify":
      return `checking ${input.commit}`;
    case "deploy":
      return `deploying to ${input.target}, for ${input.by}, under the key ${input.key}`;
    case "roll_back":
      return `rolling ${input.target} back, for ${input.by}`;
    case "confirm":
      return "asking the target";
  }
}

export function responded({ effect, output }: Response): string {
  switch (effect) {
    case "model":
      if ("fault" in output) return `${output.fault}: ${output.message}`;
      return `${output.calls.map(({ tool }) => tool).join(", ") || "no tool call"} (${output.tokens.input} + ${output.tokens.output} tokens)`;
    case "agent":
      return [output.ending, output.trouble?.message, output.stop?.message].filter(Boolean).join(" ");
    case "gateway":
      return "fault" in output
        ? `${output.fault}: ${output.message}`
        : `${output.tokens.input} + ${output.tokens.output} tokens`;
    case "agent_tool":
    case "tool":
      return output.exitCode === undefined
        ? `${output.status} ${wordsOf(output.text).split("\n")[0]}`.trim()
        : `exit ${output.exitCode}`;
    case "trial":
      return "blocked" in output ? output.blocked.message : `red on the base: ${output.red.join(", ") || "nothing"}`;
    case "recall":
      return `${output.passages.length} passages, ${output.stale.length} stale`;
    case "examine":
      return `${output.tests.length} test files fail on the base`;
    case "arbitrate":
      return output.settled ? `${output.settled.answer}, by ${output.settled.by}` : "code cannot settle it";
    case "undo":
      return "undone";
    case "integrate":
    case "install":
    case "check":
      return output.failure === undefined ? "ok" : "failed";
    case "verify":
      return `${output.verdict}: ${output.summary}`;
    case "observe":
      return "blocked" in output ? output.blocked.message : `${output.items.length} new items`;
    case "prove":
      return output.stop?.message ?? (output.failures.join(" ") || "all hold");
    case "inspect":
      return `${output.subjects.length}${output.isCut ? " and more" : ""} new commits`;
    case "qualify":
      return (
        output.blocked?.message ??
        output.checks.map(({ command, passed }) => `${command} ${passed ? "passes" : "fails"}`).join("; ")
      );
    case "deploy":
    case "roll_back":
      return output.exitCode === undefined ? "it did not end in time" : `exit ${output.exitCode}`;
    case "confirm":
      return `the target says: ${output.presence}`;
    case "enrol":
    case "settle":
    case "wait":
    case "diff":
    case "apply":
    case "branch":
      return "done";
  }
}

/** A trace carries the text of its artifacts. A live event does not. */
export function wordsOf(said: (Said & { text?: string }) | undefined): string {
  return typeof said === "string" ? said : (said?.text ?? "");
}

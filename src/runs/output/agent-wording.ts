import type { Input, Output } from "../../domain/effects.ts";
import { inlineText, type Wording } from "./wording.ts";

const askingText = ({ promptTokens }: Input<"model">): string => `asking the model (about ${promptTokens} tokens)`;
const tokensText = ({ input, output }: { input: number; output: number }): string => `${input} + ${output} tokens`;

const TOOL_CALL = {
  requested: ({ tool, target }: Input<"tool">): string => `${tool} ${target}`.trim(),
  responded: ({ exitCode, status, text }: Output<"tool">): string =>
    exitCode === undefined ? `${status} ${inlineText(text).split("\n")[0]}`.trim() : `exit ${exitCode}`,
  isLasting: true,
};

/** The wording of what any agent does. Each workflow adds its own. */
export const AGENT_WORDING: Wording = {
  effects: {
    model: {
      requested: askingText,
      responded: (output) =>
        "fault" in output
          ? `${output.fault}: ${output.message}`
          : `${output.calls.map(({ tool }) => tool).join(", ") || "no tool call"} (${tokensText(output.tokens)})`,
      isNews: (output) => "fault" in output || output.calls.length === 0,
    },
    wait: { requested: ({ until }) => `waiting until ${new Date(until).toLocaleTimeString()}`, isLasting: true },
    tool: {
      ...TOOL_CALL,
      isNews: ({ status, exitCode }, wasRefused) => wasRefused || status !== "ok" || exitCode !== undefined,
    },
    agent: {
      requested: ({ name }) => `the agent takes a turn (${name})`,
      responded: ({ ending, trouble, stop }) => [ending, trouble?.message, stop?.message].filter(Boolean).join(" "),
      isLasting: true,
      isNews: () => true,
    },
    gateway: {
      requested: askingText,
      responded: (output) => ("fault" in output ? `${output.fault}: ${output.message}` : tokensText(output.tokens)),
      isNews: (output) => "fault" in output,
    },
    agent_tool: TOOL_CALL,
  },
  decisions: {
    question: ({ question, item }: { question: string; item?: string }) => [
      `The agent asks${item ? `, of ${item}` : ""}:`,
      question,
    ],
  },
};

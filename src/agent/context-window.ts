import { type Conversation, promptBytes } from "./conversation.ts";

/** Tokens per byte, assumed until the server has counted a prompt. Prose takes about 0.25, and code takes more. */
const FIRST_RATE = 1 / 3;
const LEAST_RATE = 0.28;
/** Reasoning counts against the reply cap, and can take 25,000 tokens before the first call. */
const DEFAULT_OUTPUT_TOKENS = 32_000;
const RESULT_BYTES = { least: 600, most: 30_000 };

/** How the model's context window is divided between prompt and reply. */
export interface WindowSpace {
  readonly promptTokens: number;
  readonly outputTokens: number;
  /** The size limit for the prompt. */
  readonly bytes: number;
}

export function windowSpaceFor(conversation: Conversation): WindowSpace {
  const { windowTokens, maxOutputTokens: stated } = conversation.model;
  const { counted, overflowBytes = Infinity } = conversation;
  const rate = counted ? Math.max(LEAST_RATE, (1.1 * counted.tokens) / counted.bytes) : FIRST_RATE;
  const outputTokens = Math.floor(
    stated ? Math.min(stated, windowTokens / 2) : Math.min(DEFAULT_OUTPUT_TOKENS, windowTokens / 4),
  );
  const bytes = Math.min((windowTokens - outputTokens) / rate, overflowBytes * 0.75);
  return { promptTokens: Math.ceil(promptBytes(conversation) * rate), outputTokens, bytes };
}

/** Compacts rarely but deeply: keeps the turns that fill a third of the free space, or just the last if it fits. */
export function turnsToKeep({ turns, fixedBytes }: Conversation, space: WindowSpace): number {
  const free = space.bytes - fixedBytes;
  let [keep, bytes] = [0, 0];
  for (const turn of turns.slice(1).reverse()) {
    bytes += turn.bytes;
    if (bytes > (keep === 0 ? free : free / 3)) break;
    keep++;
  }
  return keep;
}

/** The size limit for the next tool result. The calls of one reply share it, so that their turn always fits. */
export function resultBytes({ turns, fixedBytes }: Conversation, space: WindowSpace): number {
  const free = space.bytes - fixedBytes;
  const share = Math.min(free / 4, free * 0.6 - (turns.at(-1)?.bytes ?? 0));
  return Math.floor(Math.max(RESULT_BYTES.least, Math.min(RESULT_BYTES.most, share)));
}

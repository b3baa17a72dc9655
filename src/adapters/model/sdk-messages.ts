import type {
  LanguageModelV3Content as Content,
  SharedV3ProviderMetadata as Metadata,
  LanguageModelV3Message as SdkMessage,
} from "@ai-sdk/provider";
import type { Message } from "../../domain/ports/model.ts";

/** Holds what a provider signed and requires back: reasoning blocks, and metadata on the text and on each call. */
interface Memo {
  readonly thoughts?: readonly { readonly text: string; readonly marks: Metadata }[];
  readonly text?: Metadata;
  readonly calls?: readonly (Metadata | null)[];
}

const SIGNED = /"(?:signature|thoughtSignature|redactedData|reasoningEncryptedContent)":"/;

export function memoOf(content: readonly Content[]): string | undefined {
  if (!SIGNED.test(JSON.stringify(content.map((part) => part.providerMetadata)))) return undefined;
  const memo: Memo = {
    thoughts: content.flatMap((part) =>
      part.type === "reasoning" && part.providerMetadata ? [{ text: part.text, marks: part.providerMetadata }] : [],
    ),
    text: content.findLast((part) => part.type === "text")?.providerMetadata,
    calls: content.filter((part) => part.type === "tool-call").map((part) => part.providerMetadata ?? null),
  };
  return JSON.stringify(memo);
}

/** Converts the history for the AI SDK. One reply's tool results share a message, as Google requires. */
export function toSdkMessages(messages: readonly Message[]): SdkMessage[] {
  const converted: SdkMessage[] = [];
  for (const message of messages) {
    const [last, next] = [converted.at(-1), toSdkMessage(message)];
    if (last?.role === "tool" && next.role === "tool") last.content.push(...next.content);
    else converted.push(next);
  }
  return converted;
}

function toSdkMessage(message: Message): SdkMessage {
  const { role, text } = message;
  if (role === "user") return { role, content: [{ type: "text", text }] };
  if (role === "tool") {
    const output = { type: "text", value: text } as const;
    return { role, content: [{ type: "tool-result", toolCallId: message.id, toolName: message.name, output }] };
  }
  const memo = readMemo(message.memo);
  const thoughts = (memo.thoughts ?? []).map(({ text, marks }) => ({
    type: "reasoning" as const,
    text,
    providerOptions: marks,
  }));
  const texts = text ? [{ type: "text" as const, text, providerOptions: memo.text }] : [];
  const calls = message.calls.map(({ id, name, args }, at) => ({
    type: "tool-call" as const,
    toolCallId: id,
    toolName: name,
    input: JSON.parse(args),
    providerOptions: memo.calls?.[at] ?? undefined,
  }));
  return { role, content: [...thoughts, ...texts, ...calls] };
}

/** A memo that was erased or redacted in the journal is treated as absent. */
function readMemo(memo = "{}"): Memo {
  try {
    return JSON.parse(memo);
  } catch {
    return {};
  }
}

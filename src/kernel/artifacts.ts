import type { Artifact, TextRef } from "../domain/artifact.ts";
import { BelayError } from "../domain/error.ts";
import { digest } from "../domain/hash.ts";
import type { Store } from "../domain/ports/store.ts";

const INLINE_BYTES = 120;
/** Every prompt rereads the texts of the one before, and no window holds more than this. */
const CACHED_TEXTS = 2000;

/** Large and free content, by hash. New content reaches the store with the next events. */
export class Artifacts {
  readonly #store: Store;
  readonly #texts = new Map<string, string>();
  readonly unsaved = new Map<string, Uint8Array>();

  constructor(store: Store) {
    this.#store = store;
  }

  /** Byte for byte. */
  put(content: Uint8Array): Artifact {
    const ref = digest(content);
    this.unsaved.set(ref, content);
    return { ref, bytes: content.length };
  }

  say(text: string): TextRef {
    const content = Buffer.from(text);
    if (content.length <= INLINE_BYTES) return text;
    const artifact = this.put(content);
    this.#remember(artifact.ref, content.toString());
    return artifact;
  }

  async get({ ref }: Artifact): Promise<Buffer> {
    const content = this.unsaved.get(ref) ?? (await this.#store.artifact(ref));
    if (content && digest(content) === ref) return Buffer.from(content);
    const next = "Restore the state folder from a backup, or start the task again.";
    throw new BelayError("failed", "journal_damaged", `The journal's artifact ${ref} is missing or damaged.`, next);
  }

  async text(said: TextRef): Promise<string> {
    if (typeof said === "string") return said;
    return this.#texts.get(said.ref) ?? this.#remember(said.ref, (await this.get(said)).toString());
  }

  #remember(ref: string, text: string): string {
    if (this.#texts.size >= CACHED_TEXTS) this.#texts.clear();
    this.#texts.set(ref, text);
    return text;
  }
}

import { existsSync, mkdirSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fingerprint } from "../../domain/hash.ts";
import type { Checkout } from "./checkout.ts";
import { area, withScratch } from "./folders.ts";
import { type GitResult, outputOf, quoted, runGit } from "./git.ts";

/** The user's settings that say how a file differs from its blob, and what is ignored. None names a program. */
const CARRIED = ["core.autocrlf", "core.eol", "core.excludesfile", "core.attributesfile", "core.precomposeunicode"];

const KEPT_ANSWERS = 16;

const CONFIG = {
  "core.quotePath": "false",
  // After a power cut an unsynced object can be an empty file, which git would trust from then on.
  "core.fsync": "objects",
  "core.fsyncMethod": "batch",
};

interface StoreCall {
  readonly input?: string | Uint8Array;
  readonly index?: string;
  readonly workTree?: string;
  readonly config?: Readonly<Record<string, string>>;
}

/** A bare git directory of Belay's own that borrows the user's objects. It has no ref and no index, so no lock. */
export class ObjectStore {
  readonly checkout: Checkout;
  readonly stateFolder: string;
  readonly #folder: string;
  readonly #env: NodeJS.ProcessEnv;
  readonly #carried: Readonly<Record<string, string>>;
  readonly #answers = new Map<string, Promise<Buffer>>();

  constructor(checkout: Checkout, stateFolder: string) {
    this.checkout = checkout;
    this.stateFolder = stateFolder;
    this.#folder = join(area(stateFolder, "objects"), fingerprint([checkout.gitFolder, checkout.objectFormat], 16));
    this.#carried = Object.fromEntries([...checkout.settings].filter(([key]) => CARRIED.includes(key)));
    const { PATH, HOME, XDG_CONFIG_HOME } = process.env;
    this.#env = {
      PATH,
      HOME,
      XDG_CONFIG_HOME,
      GIT_CONFIG_GLOBAL: "/dev/null",
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_DIR: this.#folder,
      GIT_ALTERNATE_OBJECT_DIRECTORIES: quoted(join(checkout.gitFolder, "objects")),
      GIT_SHALLOW_FILE: join(checkout.gitFolder, "shallow"),
    };
  }

  async git(args: readonly string[], call: StoreCall = {}): Promise<Buffer> {
    return outputOf(await this.attempt(args, call));
  }

  /** For a question about objects, whose answer never changes. A run asks the same few again and again. */
  recall(args: readonly string[]): Promise<Buffer> {
    const key = args.join("\0");
    const answer =
      this.#answers.get(key) ??
      this.git(args).catch((error: unknown) => {
        this.#answers.delete(key);
        throw error;
      });
    this.#answers.delete(key);
    this.#answers.set(key, answer);
    const [oldest = ""] = this.#answers.keys();
    if (this.#answers.size > KEPT_ANSWERS) this.#answers.delete(oldest);
    return answer;
  }

  async attempt(args: readonly string[], call: StoreCall = {}): Promise<GitResult> {
    if (!isGitFolder(this.#folder)) await this.#create();
    const { input, index, workTree } = call;
    const env = { ...this.#env, GIT_INDEX_FILE: index, GIT_WORK_TREE: workTree };
    // Without files to convert, attributes could only make a diff depend on who asks for it.
    const settings = workTree ? this.#carried : { "core.attributesfile": "/dev/null" };
    const config = { ...CONFIG, ...settings, ...call.config };
    return runGit(args, { cwd: workTree ?? this.#folder, env, config, input });
  }

  /** Runs `work` with the path of an index that nobody else uses. */
  withIndex<T>(work: (index: string) => Promise<T>): Promise<T> {
    return withScratch(this.stateFolder, (folder) => work(join(folder, "index")));
  }

  /** Each part arrives whole and is the same whoever makes it, so processes can race here, or mend a part. */
  async #create(): Promise<void> {
    await withScratch(this.stateFolder, async (draft) => {
      writeGitFolder(draft, this.checkout.objectFormat, []);
      mkdirSync(join(this.#folder, "info"), { recursive: true });
      for (const name of ["info/exclude", "info/attributes"]) {
        symlinkSync(join(this.checkout.gitFolder, name), join(draft, name));
      }
      for (const name of ["info/exclude", "info/attributes", "config", "HEAD"]) {
        renameSync(join(draft, name), join(this.#folder, name));
      }
      for (const name of ["refs", "objects"]) mkdirSync(join(this.#folder, name), { recursive: true });
    });
  }
}

function isGitFolder(folder: string): boolean {
  return ["HEAD", "config", "refs", "objects"].every((name) => existsSync(join(folder, name)));
}

/** What `git init` makes, less templates and hooks. `core` holds further lines of that section. */
export function writeGitFolder(folder: string, objectFormat: string, core: readonly string[]): void {
  for (const name of ["objects/pack", "refs", "info"]) mkdirSync(join(folder, name), { recursive: true });
  const format =
    objectFormat === "sha1"
      ? ["repositoryformatversion = 0"]
      : ["repositoryformatversion = 1", "[extensions]", `objectformat = ${objectFormat}`];
  writeFileSync(join(folder, "config"), ["[core]", ...core, ...format, ""].join("\n"), { flush: true });
  writeFileSync(join(folder, "HEAD"), "ref: refs/heads/main\n", { flush: true });
}

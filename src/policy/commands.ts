import { posix } from "node:path";
import type { Commands, Policy } from "../domain/policy.ts";

/** Level 7: a program, and the subcommands by which it pushes, publishes or deploys. */
const OUTWARD: ReadonlyMap<string, readonly string[]> = new Map(
  Object.entries({
    git: "push send-pack send-email",
    "npm pnpm yarn bun lerna changeset jsr deno vsce uv poetry hatch flit pdm": "publish unpublish",
    cargo: "publish yank",
    twine: "upload",
    "gem docker podman": "push",
    "mvn mvnw": "deploy release:perform",
    "gradle gradlew": "publish",
    "gh glab": "merge create upload",
    kubectl: "apply create delete patch rollout",
    helm: "install upgrade uninstall",
    "terraform tofu pulumi": "apply destroy up",
    "vercel netlify fly flyctl firebase wrangler serverless cdk sam gcloud": "deploy",
  }).flatMap(([programs, verbs]) => programs.split(" ").map((program) => [program, verbs.split(" ")] as const)),
);

/** Programs that run the command that follows them. */
const WRAPPER =
  /^(\w+=.*|-.*|\d+s?|env|sudo|command|exec|nice|nohup|time|timeout|xargs|npx|uvx|python3?|then|do|else)$/s;
const SHELL = /^(ba|z|da)?sh$/;
/** Options that take a value, and may stand before a subcommand. */
const TAKES_VALUE = /^(-[CcfnRw]|--(git-dir|work-tree|prefix|filter|workspace|namespace|context|repo))$/;
/** Subcommands that have subcommands of their own, as in `gh pr merge`. */
const GROUP = /^(run|npm|pr|mr|release|image|compose|subtree|lfs|app|functions|pages)$/;
const SEARCHES = /^([ef]?grep|rg|ag|ack)$/;
/** Programs that print their arguments, or show no more of a file than its name. */
const READS_NO_FILE = /^(echo|printf|ls|find|stat|test|\[\[?|git (check-ignore|ls-files|status))(?= |$)/;
/** Programs that work on files alone, and so need neither the project's build nor its services. */
const FILE_UTILITY =
  /^(git|ls|cat|head|tail|nl|wc|[ef]?grep|rg|sed|awk|sort|uniq|cut|tr|diff|echo|printf|pwd|cd|mkdir|cp|mv|rm|touch|tee|true)$/;
const HEREDOC = /(?<!<)<<-?[ \t]*\\?(['"]?)([\w.-]+)\1([^\n]*)\n(?:[^\n]*\n)*?\t*\2(?=\r?\n|$)/g;
/** A quoted or escaped stretch, or else one of the shell's operators. */
const OPERATOR = /\\.|'[^']*'|"(?:[^"\\]|\\.)*"|([;&|<>`\n]+|\$\()/gs;
/** Standard error is always shown with standard output, so this changes nothing. */
const MERGED_ERRORS = /\s+2>&1\s*$/;
const WORD = /(?:[^\s'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+/gs;
const PIECE = /\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)"/gs;

/** Splits as a shell would, with quotes and backslashes, but expands nothing. Undefined if a quote stays open. */
export function words(command: string): string[] | undefined {
  if (command.replace(WORD, "").trim() !== "") return undefined;
  const unquote = (_: string, escaped?: string, single?: string, double?: string): string =>
    escaped ?? single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? "";
  return (command.match(WORD) ?? []).map((word) => word.replace(PIECE, unquote));
}

/** The simple commands of a shell line, those given to `sh -c` included. The text of a heredoc is data. */
export function parts(command: string): string[][] {
  const code = command.replace(HEREDOC, "$3");
  const marked = code.replace(/\\.|'[^']*'|"(?:[^"\\]|\\.)*"|([;&|()`\n]+)|([<>]+)/gs, (all, separator, redirect) =>
    separator ? "\0" : redirect ? " " : all,
  );
  return marked.split("\0").flatMap((part) => {
    const list = words(part) ?? part.trim().split(/\s+/);
    const argv = list.slice(
      Math.max(
        list.findIndex((word) => !WRAPPER.test(word)),
        0,
      ),
    );
    const script = SHELL.test(posix.basename(argv[0] ?? "")) ? argv.findIndex((word) => /^-[a-z]*c$/.test(word)) : -1;
    return script > 0 ? parts(argv[script + 1] ?? "") : [argv];
  });
}

/** Recognises the attempt, so that the run stops and says why. It is the sandbox that keeps it from working. */
export function reachesOut(command: string): boolean {
  return parts(command).some(([program = "", ...rest]) => {
    const name = posix.basename(program);
    const operands = rest.filter((word, index) => !word.startsWith("-") && !TAKES_VALUE.test(rest[index - 1] ?? ""));
    const subcommands = name.startsWith("mvn") ? operands : operands.slice(0, GROUP.test(operands[0] ?? "") ? 2 : 1);
    return subcommands.some((word) => OUTWARD.get(name)?.includes(word));
  });
}

/** The words of a command that may name files whose content it uses. What a search looks for or leaves out does not. */
export function possiblePaths(command: string): string[] {
  return parts(command).flatMap((argv) => {
    if (READS_NO_FILE.test(argv.join(" ")) && !argv.some((word) => word.startsWith("-exec"))) return [];
    const search = argv.slice(0, 2).findIndex((word) => SEARCHES.test(posix.basename(word)));
    const pattern = search < 0 ? -1 : argv.findIndex((word, index) => index > search && !word.startsWith("-"));
    const isExcluded = (index: number): boolean => /^--exclude(-dir)?$/.test(argv[index - 1] ?? "");
    return argv
      .filter((word, index) => word !== "" && index !== pattern && !isExcluded(index))
      .map((word) => word.replace(/^\.\//, ""));
  });
}

export function usesOnlyFiles(command: string): boolean {
  return parts(command).every(([program = ""]) => program === "" || FILE_UTILITY.test(program));
}

/** Whether the line runs one of the checks, and at most trims what that prints. */
export function runsCheck(command: string, checks: readonly string[]): boolean {
  const bare = command.replace(/(\s*\|\s*(head|tail|grep)\b[^|;&<>]*)+$/, "").replace(MERGED_ERRORS, "");
  return checks.includes(command) || checks.includes(bare);
}

/** A list limits nothing that the sandbox does not, so one is needed by default only where there is no sandbox. */
export function commandsAllowedBy({ commands }: Pick<Policy, "commands">, isSandboxed: boolean): Commands {
  return commands ?? (isSandboxed ? "any" : []);
}

/** How an allowed command is started; undefined for any other. `checks` are the lines that may use the shell. */
export function argvFor(command: string, checks: readonly string[], allowed: Commands): string[] | undefined {
  if (allowed === "any" || checks.includes(command)) return ["sh", "-c", command];
  const line = command.replace(MERGED_ERRORS, "");
  if (checks.includes(line)) return ["sh", "-c", line];
  const isListed = !operatorIn(line) && allowed.some((prefix) => startsWithWords(line, prefix));
  const argv = isListed ? words(line) : undefined;
  return argv?.[0]?.includes("=") ? ["env", ...argv] : argv;
}

/** The first operator in the line that only a shell could carry out. */
export function operatorIn(command: string): string | undefined {
  const matches = command.replace(/\s2>&1(?=\s*(\||$))/, "").matchAll(OPERATOR);
  return [...matches].find(([, operator]) => operator)?.[1];
}

/**
 * Words are compared whole, so `git diff` does not cover `git difftool`. The last may go on as a path under it, or
 * after a separator that it ends with, as in `node scripts/` and `npm run test:`. No `..` may lead back out.
 */
export function startsWithWords(command: string, prefix: string): boolean {
  const [given = [], wanted = []] = [words(command), words(prefix)];
  const matches = (word: string, index: number): boolean => {
    const own = given[index] ?? "";
    if (own === word) return true;
    const stem = /[/:=_.-]$/.test(word) || index === 0 ? word : `${word}/`;
    const mayGoOn = index === wanted.length - 1 && /[/:=_.-]$/.test(stem);
    const names = own.slice(word.lastIndexOf("/") + 1).split("/");
    return mayGoOn && own.startsWith(stem) && !names.includes("..");
  };
  return wanted.length > 0 && wanted.every(matches);
}

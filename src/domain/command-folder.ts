import { posix } from "node:path";

const LEADING_CD = /^\(?cd (?:'((?:[^']|'\\'')+)'|"([^"$`\\]+)"|([^\s'"$`\\;&|()]+)) *&&/;

/** The shell command that runs `command` in a folder of the repository. */
export function inFolder(folder: string, command: string): string {
  const path = folder.startsWith("-") ? `./${folder}` : folder;
  return `cd ${/^[\p{L}\p{N}_./-]+$/u.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`} && ${command}`;
}

/** Returns the folder of a command's leading `cd`, with a trailing slash, or "" for the repository's root. */
export function folderOfCommand(command: string): string {
  const [, single, double, bare] = LEADING_CD.exec(command) ?? [];
  const folder = posix.normalize(`${single?.replaceAll("'\\''", "'") ?? double ?? bare ?? "."}/`);
  return folder === "./" ? "" : folder;
}

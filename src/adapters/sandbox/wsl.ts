import { release } from "node:os";

/** WSL 1 reports a kernel like `4.4.0-19041-Microsoft`, and WSL 2 one like `5.15.153.1-microsoft-standard-WSL2`. */
export function wslVersion(kernel: string = release()): 1 | 2 | undefined {
  if (/-Microsoft$/.test(kernel)) return 1;
  return /microsoft|wsl2/i.test(kernel) ? 2 : undefined;
}

/** Assumes that WSL mounts Windows drives at the default place, such as `/mnt/c`. */
export function isOnWindowsDrive(folder: string, kernel: string = release()): boolean {
  return wslVersion(kernel) !== undefined && /^\/mnt\/[a-z](\/|$)/.test(folder);
}

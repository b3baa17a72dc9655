/** Frames inside Node itself, and the bookkeeping of TAP. */
const NOISE =
  /^.*(?:\bnode:(?:internal|async_hooks)|duration_ms:? \d|failureType:).*\n?|^# (?:suites|cancelled|skipped|todo) 0\n/gm;

/** What the checks printed, for a model. Paths start from the root, since a small model copies them, long as they are. */
export function withoutNoise(output: string, root: string): string {
  return output.replace(NOISE, "").replaceAll(`file://${root}/`, "").replaceAll(`${root}/`, "");
}

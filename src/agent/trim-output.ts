/** Matches Node's internal stack frames and TAP's bookkeeping lines. */
const NOISE =
  /^.*(?:\bnode:(?:internal|async_hooks)|duration_ms:? \d|failureType:).*\n?|^# (?:suites|cancelled|skipped|todo) 0\n/gm;

/** Trims check output for a model. Paths become relative, since a small model copies even long paths as they are. */
export function withoutNoise(output: string, root: string): string {
  return output.replace(NOISE, "").replaceAll(`file://${root}/`, "").replaceAll(`${root}/`, "");
}

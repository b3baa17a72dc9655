import type { Verdict } from "../../domain/verdict.ts";
import type { Paint } from "../../text/paint.ts";
import { verdictMarkdown } from "./markdown.ts";
import { verdictSarif } from "./sarif.ts";
import { verdictText } from "./text.ts";

export const FORMATS = {
  text: (verdict: Verdict, paint: Paint) => verdictText(verdict, { paint }),
  json: (verdict: Verdict) => JSON.stringify(verdict, null, 2),
  markdown: verdictMarkdown,
  sarif: (verdict: Verdict) => JSON.stringify(verdictSarif(verdict), null, 2),
};
export type VerdictFormat = keyof typeof FORMATS;

import { z } from "zod";
import { BoundedText } from "../../finish-schemas.ts";

const LABEL_CHARS = 200;

export const pathArgument = z
  .string()
  .refine((text) => text.length <= 1024 && !/[\0\p{Cs}]/u.test(text), "is no file name");
export const commandArgument = BoundedText.refine((text) => !text.includes("\0"), "holds a NUL");

/** Shortens a free-text argument for use as a call's target. */
export const labelOf = (text: string): string => text.slice(0, LABEL_CHARS);

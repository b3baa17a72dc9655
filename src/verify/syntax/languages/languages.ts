import type { Language } from "../language.ts";
import { go } from "./go.ts";
import { java } from "./java.ts";
import { javascript, typescript } from "./javascript.ts";
import { python } from "./python.ts";
import { rust } from "./rust.ts";

export const LANGUAGES: readonly Language[] = [javascript, typescript, python, go, rust, java];

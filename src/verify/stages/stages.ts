import type { CheckStage } from "./check-stage.ts";
import { examStage } from "./exam.ts";
import { holdoutStage } from "./holdout.ts";
import { deepStage } from "./undo-hunks.ts";

export const CHECK_STAGES: readonly CheckStage[] = [holdoutStage, examStage, deepStage];

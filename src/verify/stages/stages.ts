import type { CheckStage } from "./check-stage.ts";
import { deepStage } from "./deep.ts";
import { examStage } from "./exam.ts";
import { holdoutStage } from "./holdout.ts";

export const CHECK_STAGES: readonly CheckStage[] = [holdoutStage, examStage, deepStage];

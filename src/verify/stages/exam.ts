import { excerpt } from "../../text/excerpt.ts";
import { EXAM_FAILED, type Exam, runExam } from "../experiments/exam.ts";
import type { CheckStage } from "./check-stage.ts";

/** Runs the tests that a model wrote from the task. The model may have misread it, so a person judges a failure. */
export const examStage: CheckStage = {
  applies: ({ request }) => Boolean(request.exam?.size),
  async run({ request, experiments }) {
    const exam: Exam = request.exam ?? new Map();
    const failed = (await runExam(exam, request.candidate, experiments)).filter(({ fails }) => fails);
    return {
      criteria: [{ text: "The test analyst's tests", before: "fail", after: failed.length > 0 ? "fail" : "pass" }],
      observations: failed.map(({ path, output }) => ({
        rule: EXAM_FAILED,
        failure: "simplification",
        severity: "review",
        path,
        message: "A test that was written from the task alone fails.",
        why: "Either the change does less than the task asks, or the model that wrote the test misread the task.",
        detail: `${Buffer.from(exam.get(path) ?? "")}\n${excerpt(output)}`,
      })),
    };
  },
};

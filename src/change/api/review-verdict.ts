import { fingerprint } from "../../domain/hash.ts";
import type { Veto } from "../../domain/role-report.ts";
import type { Finding, Verdict } from "../../domain/verdict.ts";
import type { Place, Project } from "../../project/project.ts";
import type { ModelChoice } from "../../runs/api/models.ts";
import { withRunStore } from "../../runs/api/run-store.ts";
import { withFindings } from "../../verify/judgement/verdict.ts";
import type { VerifyRequest } from "../../verify/request.ts";
import { changeRunsIn } from "./run-kind.ts";
import { runReviewer, whyNoReport } from "./run-reviewer.ts";

export function review(
  verdict: Verdict,
  request: VerifyRequest & { readonly commit: string },
  model: ModelChoice,
  project: Project,
  place: Place & { unsafeNoSandbox?: boolean },
): Promise<Verdict> {
  const { commit, kind, criteria, description, policy } = request;
  return withRunStore(place, async (runStore) => {
    const title = `Review of ${verdict.changed.join(", ")}`.slice(0, 200);
    const body = description || "No task was given. Judge the change on its own terms.";
    const task = { title, kind, criteria: [...criteria], body };
    const { run, report } = await runReviewer(
      changeRunsIn(runStore),
      project,
      { role: "reviewer", task, commit, policy, verdict, model },
      // The caller's listener takes lines of text, not a run's progress.
      { ...place, onProgress: undefined },
    );

    const by = `${run.scripted ? "A scripted reviewer" : "The reviewer"} (run ${run.run.slice(0, 8)})`;
    const findings = report?.vetoes?.map((veto) => findingOf(veto, by)) ?? [
      unfinished(`${by} gave no review. ${whyNoReport(run)}`),
    ];
    return withFindings(verdict, findings, request.waivers ?? []);
  });
}

function findingOf({ problem, evidence: { ref, quote } }: Veto, by: string): Finding {
  const [, path, line] = /^(.*)@\w+:(\d+)-\d+$/s.exec(ref) ?? [];
  const place = path === "task" ? {} : { path, line: Number(line) };
  const why = `${by} objects. A model can be wrong, so a person decides.`;
  return {
    id: fingerprint([path, quote], 8),
    rule: "reviewer",
    failure: "false_done",
    severity: "review",
    ...place,
    message: problem,
    why,
    detail: quote,
  };
}

function unfinished(message: string): Finding {
  const why = "A review was asked for, so its absence cannot count as consent.";
  return {
    id: fingerprint("no review", 8),
    rule: "review-unfinished",
    failure: "false_done",
    severity: "review",
    message,
    why,
  };
}

/** Belay's library. Each command is one of these calls, and every name here is a promise to keep it working. */

export type { Audit } from "./domain/audit.ts";
export type { Budget, BudgetLimits, Usage } from "./domain/budget.ts";
export { BelayError } from "./domain/error.ts";
export type { Admission, Comparison, Evaluation, Optimization } from "./domain/evaluation.ts";
export type { MemoryRecord } from "./domain/memory.ts";
export type { Account, Morning } from "./domain/morning.ts";
export type { Night } from "./domain/night.ts";
export type { Passport } from "./domain/passport.ts";
export type { Role } from "./domain/role.ts";
export type { Run, Status } from "./domain/run.ts";
export type { Finding, Verdict } from "./domain/verdict.ts";
export { findLoop, type LoopStep } from "./kernel/loops.ts";
export { type DemoOptions, demo, type Scene } from "./wiring/demo/demo.ts";
export { type Diagnosis, type DoctorOptions, doctor } from "./wiring/doctor.ts";
export { type AdmitOptions, admit } from "./wiring/eval/admitting.ts";
export { compareEvaluations } from "./wiring/eval/comparing.ts";
export { type EvalOptions, evaluate } from "./wiring/eval/evaluating.ts";
export { type OptimizeOptions, optimizePrompts } from "./wiring/eval/optimizing.ts";
export { type Recorded, type RecordOptions, recordScenario } from "./wiring/eval/recording.ts";
export { type Copied, copyStore } from "./wiring/fleet/copying.ts";
export { type GcOptions, gc } from "./wiring/gc.ts";
export { type HookAnswer, hook } from "./wiring/hook/hook.ts";
export { hookSettings, type InstallHookOptions, installHook } from "./wiring/hook/installing.ts";
export type { HookOptions } from "./wiring/hook/options.ts";
export { type Initialised, type InitOptions, init, initSchema } from "./wiring/init.ts";
export type { JobOptions } from "./wiring/jobs/grant.ts";
export { checkPassport, initPassport } from "./wiring/jobs/passports.ts";
export { runJob } from "./wiring/jobs/running.ts";
export { listJobs, type ScheduledJob, scheduleJob, unscheduleJob } from "./wiring/jobs/scheduling.ts";
export type { Place } from "./wiring/project.ts";
export { type Enqueued, type EnqueueOptions, enqueue } from "./wiring/queue/adding.ts";
export { planQueue } from "./wiring/queue/planning.ts";
export { type WorkOptions, work } from "./wiring/queue/working.ts";
export { type ExecuteOptions, executeRelease, rollBackRelease } from "./wiring/releases/executing.ts";
export { prepareRelease, type ReleaseOptions } from "./wiring/releases/preparing.ts";
export {
  type AddMemoryOptions,
  addMemory,
  deprecateMemory,
  listMemory,
  searchMemory,
  type VerifyMemoryOptions,
  verifyMemory,
} from "./wiring/remembering.ts";
export { type ReportOptions, report } from "./wiring/reporting.ts";
export { listRoles } from "./wiring/roles.ts";
export { type Applied, type ApplyOptions, apply } from "./wiring/runs/applying.ts";
export { type AuditOptions, audit } from "./wiring/runs/auditing.ts";
export type { DriveOptions, Progress } from "./wiring/runs/driving.ts";
export type { RunOptions } from "./wiring/runs/grant.ts";
export { type Diff, diff, listRuns, status, type TraceEvent, trace } from "./wiring/runs/looking.ts";
export { type ReviseOptions, revise, run } from "./wiring/runs/starting.ts";
export { answer, approve, cancel, type DecideOptions, reject, resume } from "./wiring/runs/steering.ts";
export { schema } from "./wiring/schema.ts";
export { openService, type Service, type ServiceOptions } from "./wiring/service.ts";
export { type VerifyOptions, verify } from "./wiring/verify.ts";

import { ApplicationFailure, Context } from "@temporalio/activity";
import { Client } from "@temporalio/client";
import { Worker } from "@temporalio/worker";
import type { DispatchedRun, Dispatcher } from "../../domain/ports/dispatcher.ts";
import { workflowCode } from "./bundle.ts";
import { type ConnectionOptions, connect, explain } from "./connection.ts";
import type { Activities, belayRun } from "./workflow.ts";

const BEATS_IN_A_TIMEOUT = 6;
const OFFER_MS = 5000;
/** A frozen worker's open poll can swallow one workflow task, which is handed out again after this long. */
const WORKFLOW_TASK_MS = 2000;

/** `onTrouble` is called when Temporal stops accepting runs. */
export async function openDispatcher(
  options: ConnectionOptions,
  onError: (text: string) => void,
): Promise<Dispatcher & { close(): Promise<void> }> {
  const { namespace, task_queue: taskQueue, heartbeat_seconds: heartbeat } = options.settings;
  const [heartbeatMs, beatMs] = [Math.round(heartbeat * 1000), Math.round((heartbeat * 1000) / BEATS_IN_A_TIMEOUT)];
  const connection = await connect(options);
  const client = new Client({ connection, namespace });
  let isFailing = false;

  return {
    async offer(run) {
      const start = (): Promise<unknown> =>
        client.workflow.start<typeof belayRun>("belayRun", {
          taskQueue,
          workflowId: `${taskQueue}/${run}`,
          workflowIdConflictPolicy: "USE_EXISTING",
          workflowTaskTimeout: WORKFLOW_TASK_MS,
          args: [run, heartbeatMs],
        });
      try {
        await connection.withDeadline(Date.now() + OFFER_MS, start);
        isFailing = false;
      } catch (error) {
        if (!isFailing) onError(`${explain(error, options.settings, options.env).message} Trying again.`);
        isFailing = true;
      }
    },

    async serve(slots, take, signal) {
      const workflowBundle = { code: await workflowCode(options.stateFolder) };
      try {
        const worker = await Worker.create({
          connection,
          namespace,
          taskQueue,
          workflowBundle,
          activities: { drive: (run) => drive(run, beatMs, take) } satisfies Activities,
          maxConcurrentActivityTaskExecutions: slots,
          maxHeartbeatThrottleInterval: beatMs,
          // Each open poll of a frozen worker swallows a task, and a cached workflow would wait for that worker.
          maxCachedWorkflows: 0,
          maxConcurrentWorkflowTaskPolls: 1,
          maxConcurrentActivityTaskPolls: 1,
          // Belay finishes or stops active runs itself, so the end of polling must not cancel them.
          shutdownGraceTime: "24 days",
        });
        const running = worker.run();
        const stop = (): void => void (worker.getState() === "RUNNING" && worker.shutdown());
        if (signal.aborted) stop();
        else signal.addEventListener("abort", stop, { once: true });
        await running;
      } catch (error) {
        throw explain(error, options.settings, options.env);
      }
    },

    close: () => connection.close(),
  };
}

async function drive(run: string, beatMs: number, take: (handed: DispatchedRun) => Promise<void>): Promise<void> {
  const context = Context.current();
  const beat = setInterval(() => context.heartbeat(), beatMs);
  try {
    // `turn` comes from the server's clock, so the workers' clocks need not agree.
    await take({ run, turn: context.info.currentAttemptScheduledTimestampMs, signal: context.cancellationSignal });
  } catch {
    // The real error's message and stack would be stored in Temporal's history.
    throw Object.assign(ApplicationFailure.retryable("The worker could not take the run."), { stack: "" });
  } finally {
    clearInterval(beat);
  }
}

import { proxyActivities } from "@temporalio/workflow";

export interface Activities {
  drive(run: string): Promise<void>;
}

/** This is Belay's only Temporal workflow. It ends when the run ends, waits for a person, or is released. */
export async function belayRun(run: string, heartbeatMs: number): Promise<void> {
  const { drive } = proxyActivities<Activities>({
    heartbeatTimeout: heartbeatMs,
    // Temporal demands a bound. The run's own budget is the real one.
    startToCloseTimeout: "365 days",
    retry: { initialInterval: 100, maximumInterval: 1000 },
    // An eager activity would go to whichever worker ran this code, ahead of a run that waits to be taken over.
    allowEagerDispatch: false,
  });
  await drive(run);
}

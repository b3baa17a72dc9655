import { Code, Spinner, Text } from "@radix-ui/themes";
import type { ReactNode } from "react";
import type { Account } from "../../domain/morning-report.ts";
import type { Timeline, TimelineEntry } from "../timeline.ts";
import { Quiet } from "./components.tsx";

/** Lists the newest event first, so that a live run needs no scrolling. */
export function TimelineTab({ run, timeline: { entries, earlier } }: { run: Account; timeline: Timeline }): ReactNode {
  return (
    <>
      {run.status === "running" && <Spinner mb="2" />}
      <ol className="timeline" aria-label="Events, the newest first">
        {entries.toReversed().map((entry) => (
          <Row key={entry.seq} entry={entry} />
        ))}
      </ol>
      {earlier > 0 && (
        <Quiet>
          {earlier} earlier events: <Code>belay trace {run.run.slice(0, 8)}</Code>
        </Quiet>
      )}
    </>
  );
}

function Row({ entry: { at, step, text, result, log, isTrouble } }: { entry: TimelineEntry }): ReactNode {
  const words = (
    <Text size="2" color={isTrouble ? "amber" : undefined}>
      {text} <Text color="gray">{result}</Text>
    </Text>
  );
  return (
    <li>
      <Text size="1" color="gray" asChild>
        <time>{new Date(at).toLocaleTimeString("sv")}</time>
      </Text>
      <Text size="1" color="gray" truncate className="step">
        {step}
      </Text>
      {log ? (
        <details>
          <summary>{words}</summary>
          <pre>{log}</pre>
        </details>
      ) : (
        words
      )}
    </li>
  );
}

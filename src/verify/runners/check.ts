import { stripVTControlCharacters } from "node:util";
import type { CommandSetup, Sandbox } from "../../domain/ports/sandbox.ts";
import type { Workspace } from "../../domain/ports/workspace.ts";
import { readCargo, readCargoPart } from "./cargo.ts";
import { withoutEchoes } from "./echoes.ts";
import { readEvents } from "./events.ts";
import { readGo } from "./go.ts";
import { readJunit } from "./junit.ts";
import { isMavenReport, mavenGlobs, readMavenOutput } from "./maven.ts";
import type { CheckRun, TestOutcome } from "./outcome.ts";
import type { Roots } from "./places.ts";
import { withProbes } from "./probes.ts";
import { combine, type RunnerResults } from "./reading.ts";
import { freshReports } from "./report-files.ts";

interface CheckSite {
  readonly sandbox: Sandbox;
  readonly workspace: Workspace;
  readonly setting: CommandSetup;
  /** The user's checkout, at whose path the command sees the copy. */
  readonly root: string;
  /** Globs of JUnit XML files that the command writes. */
  readonly junit: readonly string[];
  /** Tests to run again. Others may run too. */
  readonly only?: readonly TestOutcome[];
}

/** Runs a shell command in the sandbox, and tells what became of each test of each runner that it started. */
export async function runCheck(command: string, site: CheckSite, signal: AbortSignal): Promise<CheckRun> {
  const { sandbox, workspace, setting, root, junit, only = [] } = site;
  const surefire = mavenGlobs(await workspace.files());
  const [{ reports, ...result }, files] = await freshReports(workspace, [...junit, ...surefire], () =>
    sandbox.run({ ...setting, ...withProbes(command, only) }, signal),
  );

  const output = stripVTControlCharacters(result.output);
  const roots = [workspace.folder, root];
  const probed = Object.keys(reports).flatMap((name) => readProbe(name, reports, roots));
  const written = [...files].map(([path, xml]) => readJunit(xml, path, isMavenReport(path) ? "maven" : "junit", roots));
  const mavenWasAsked = Object.keys(reports).some((name) => name.startsWith("maven."));
  const maven = surefire.length > 0 ? readMavenOutput(output, mavenWasAsked) : [];
  return { command, ...result, output, ...combine([...probed, ...maven, ...withoutEchoes(written, probed)]) };
}

function readProbe(name: string, reports: Readonly<Record<string, string>>, roots: Roots): RunnerResults[] {
  const text = reports[name] ?? "";
  if (name.startsWith("events.")) return readEvents(text, roots);
  if (/^go\.\w+$/.test(name)) return [readGo(text, reports[`${name}.stderr`] ?? "")];
  if (/^cargo\.\w+$/.test(name)) return [readCargo(text, roots)];
  if (name.startsWith("cargo.")) return [readCargoPart(text, roots)];
  return [];
}

import { catalogueOf } from "../../src/agent/roles.ts";
import { BUG, call, FIXED, finish, fix, plan, SOURCE, step } from "./project.ts";

const ROLES = [...catalogueOf({ roles: [] }).roles.values()];

export const GREEN = { "src/total.js": SOURCE.replace(BUG, FIXED) };
export const hand = (report) => call("finish", { summary: "Done.", ...report });
export const planOf = (steps = [step({ paths: ["src/**"] })], more = {}) => call("finish", plan(steps, more));
export const analyst = (id, more = {}) =>
  step({
    id,
    agent: "repo_analyst",
    goal: "Study it",
    expected_artifact: "findings",
    completion_check: "artifact_present",
    ...more,
  });
export const reviewer = () =>
  step({ id: "review", agent: "reviewer", expected_artifact: "review", completion_check: "artifact_present" });

/** The step that a request is for, if it has a goal of its own, or else its role. */
export function speakerOf({ messages: [system, opening] }) {
  const id = /Your step, "([^"]+)"/.exec(opening.content)?.[1];
  return id ?? ROLES.find(({ purpose }) => system.content.startsWith(purpose))?.role_id;
}

/** A script for each role or step, of which the last reply repeats. A role without one does the plain thing. */
export function cast(scripts) {
  const all = { planner: [planOf()], implementer: [fix, finish], ...scripts };
  const turns = {};
  return (_index, request) => {
    const speaker = speakerOf(request);
    const script = all[speaker] ?? [hand()];
    turns[speaker] = (turns[speaker] ?? -1) + 1;
    const reply = script[turns[speaker]] ?? script.at(-1);
    return typeof reply === "function" ? reply(request) : reply;
  };
}

/** All that was ever sent to this role or step. */
export const toldTo = (shop, speaker) =>
  shop.model.requests
    .filter((request) => speakerOf(request) === speaker)
    .map(({ body }) => body)
    .join("\n");

export const speakers = (shop) => [...new Set(shop.model.requests.map(speakerOf))];

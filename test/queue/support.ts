import { enqueue, listRuns, work } from "../../src/index.ts";
import { modelServer } from "../support/model-server.ts";
import { finish, plan, project, standing, step, write } from "../support/project.ts";

export const CHECK = "test -f src/done";
export const solve = write("src/done", "yes\n");

/** A plan for the task "Task". A write outside its paths waits for a person at once. */
export const IN_SRC = plan([step({ paths: ["src/**"] })], { goal: "Task", acceptance_criteria: [] });

/** Which turn of its conversation a request is. */
export const turnOf = ({ messages }) => messages.filter(({ role }) => role === "tool").length;
export const titleOf = ({ messages }) => /Goal: (.*)/.exec(messages[1].content)?.[1];

/** A project whose check is instant. `scripts` are by a task's title; any other task is solved. */
export async function night(scripts = {}, more = {}) {
  const shop = project({ ...more, policy: { checks: [CHECK], ...more.policy } });
  const serve = (own) =>
    modelServer((_index, request) => {
      const script = own[titleOf(request)] ?? [solve, finish];
      const reply = script[turnOf(request)] ?? script.at(-1);
      return typeof reply === "function" ? reply(request) : reply;
    });
  const model = await serve(scripts);
  const terms = { kind: "bug", yes: true, model: "local/scripted", baseUrl: model.url };
  return Object.assign(shop, {
    model,
    serve,
    flags: ["--kind", "bug", "--model", terms.model, "--base-url", model.url],
    add: (tasks, options) => enqueue([tasks].flat(), { ...shop.place, ...terms, ...options }),
    work: (options) => work({ ...shop.place, untilEmpty: true, ...options }),
    standings: async () => Object.fromEntries((await listRuns(shop.place)).map((run) => [run.title, standing(run)])),
    /** The titles, in the order in which the model first heard of each. */
    order: () => [...new Set(model.requests.map(titleOf))],
  });
}

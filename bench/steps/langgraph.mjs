// Times LangGraph.js with its SQLite checkpointer in delta mode, saving before each step continues.
import { createRequire } from "node:module";
import { join } from "node:path";
import { contend, pathAt, resultAt } from "./workload.mjs";

const peer = createRequire(join(process.env.PEER_FOLDER, "package.json"));
const { END, MessagesDeltaValue, START, StateGraph, StateSchema } = peer("@langchain/langgraph");
const { SqliteSaver } = peer("@langchain/langgraph-checkpoint-sqlite");
const { AIMessage, HumanMessage, ToolMessage } = peer("@langchain/core/messages");

const CONFIG = { configurable: { thread_id: "bench" }, recursionLimit: 100_000, durability: "sync" };

function agent(folder, model) {
  const checkpointer = SqliteSaver.fromConnString(join(folder, "journal.db"));
  const tools = ({ messages }) => {
    const [{ id }] = messages.at(-1).tool_calls;
    return { messages: [new ToolMessage({ tool_call_id: id, content: resultAt(Number(id)) })] };
  };
  const graph = new StateGraph(new StateSchema({ messages: MessagesDeltaValue }))
    .addNode("model", () => ({ messages: [model()] }))
    .addNode("tools", tools)
    .addEdge(START, "model")
    .addConditionalEdges("model", ({ messages }) => (messages.at(-1).tool_calls.length > 0 ? "tools" : END))
    .addEdge("tools", "model")
    .compile({ checkpointer });
  return { graph, close: () => checkpointer.db.close() };
}

await contend({
  async steps(folder, count, next) {
    const stop = new Error("The steps are done, and the run is left to be resumed.");
    const { graph, close } = agent(folder, () => {
      const step = next();
      if (step === count) throw stop;
      return new AIMessage({
        content: "",
        tool_calls: [{ id: String(step), name: "read_file", args: { path: pathAt(step) } }],
      });
    });
    await graph.invoke({ messages: [new HumanMessage("Read on")] }, CONFIG).catch((error) => {
      if (error !== stop) throw error;
    });
    close();
  },
  resume: (folder) =>
    new Promise((resolve, reject) => {
      const { graph } = agent(folder, () => {
        resolve();
        return new AIMessage("Done");
      });
      graph.invoke(null, CONFIG).catch(reject);
    }),
});

import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { FILES, TASK } from "../dist/demo/scenes.js";
import { run } from "../dist/index.js";
import { makeRepository } from "./repository.mjs";

/** Returns the size in bytes of the first model request for the demo's task. */
export async function measureFirstRequest() {
  const bodies = [];
  const server = createServer(async (request, response) => {
    if (request.url.endsWith("/chat/completions")) bodies.push(await buffer(request));
    response.writeHead(401).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const folder = mkdtempSync(join(tmpdir(), "belay-bench-"));
  try {
    const place = { cwd: makeRepository(join(folder, "shop"), FILES), env: { ...process.env, BELAY_HOME: folder } };
    await run(TASK, {
      ...place,
      kind: "bug",
      yes: true,
      model: "local/none",
      baseUrl: `http://127.0.0.1:${server.address().port}/v1`,
    });
    return bodies[0].length;
  } finally {
    server.close();
    rmSync(folder, { recursive: true });
  }
}

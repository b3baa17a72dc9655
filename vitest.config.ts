import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    reporters: ["default", "./test/support/tally.ts"],
    // Most tests wait for a process or a disk, so there are more workers than cores.
    maxWorkers: availableParallelism() + 1,
    // A worker loads Belay once and not once a file, so a test must put back whatever it changes in its process.
    isolate: false,
    restoreMocks: true,
    unstubEnvs: true,
    unstubGlobals: true,
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
});

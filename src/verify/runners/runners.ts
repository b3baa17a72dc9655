import { cargo } from "./cargo.ts";
import { go } from "./go.ts";
import { maven } from "./maven.ts";
import { node } from "./node.ts";
import { python } from "./python.ts";
import type { TestRunner } from "./test-runner.ts";

export const TEST_RUNNERS: readonly TestRunner[] = [cargo, node, python, go, maven];

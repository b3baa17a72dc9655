import { agentEffect } from "../agent/external/effect.ts";
import { modelEffect, waitEffect } from "../agent/model-effect.ts";
import { toolEffect } from "../agent/tools/effect.ts";
import type { Effects } from "../kernel/workflow.ts";
import { type Counsel, deskOf } from "./agent-context.ts";
import { checkEffect, trialEffect, verifyEffect } from "./check-effects.ts";
import type { Site } from "./context.ts";
import { installEffect } from "./install.ts";
import { teamEffects } from "./team/effects.ts";
import { undoEffect } from "./undo.ts";

export function effectsOf(site: Site, counsel: Counsel): Effects {
  const desk = deskOf(site, counsel);
  return {
    ...teamEffects(site, desk),
    model: modelEffect(desk),
    tool: toolEffect(desk),
    agent: counsel.agent && agentEffect(desk, counsel.agent),
    trial: trialEffect(site),
    install: installEffect(site),
    undo: undoEffect(site),
    check: checkEffect(site),
    verify: verifyEffect(site),
    wait: waitEffect(site.journal.keeping.clock),
  };
}

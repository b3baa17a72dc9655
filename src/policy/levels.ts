/** At this level every tool is offered, but writes and commands are only recorded as proposals. */
export const PROPOSE_LEVEL = 3;
/** From this level on, the agent may write files. Commands need the next level. */
export const WRITE_LEVEL = 4;
/** From this level on, a finished diff may be applied. */
export const APPLY_LEVEL = 6;

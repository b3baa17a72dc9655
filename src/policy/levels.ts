/** At this level every tool is offered, but writes and commands are only recorded as proposals. */
export const PROPOSES = 3;
/** From this level on, the agent may write files. Commands need the next level. */
export const WRITES = 4;
/** From this level on, a finished diff may be applied. */
export const APPLIES = 6;

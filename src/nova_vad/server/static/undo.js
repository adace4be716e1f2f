// The undo and redo stacks of each bank. A step is `{before, after, pool, undoKey}`.

import { state, update } from "viewer/state.js";

const MAX_UNDO_STEPS = 200;

export const getUndoStacks = () =>
  state.undoStacks?.get(state.serverDraft.name) ?? { undo: [], redo: [] };

function setUndoStacks(stacks) {
  update({ undoStacks: new Map(state.undoStacks).set(state.serverDraft.name, stacks) });
}

export function recordUndoStep(step) {
  const { undo } = getUndoStacks();
  const last = undo.at(-1);
  const isContinuation = step.undoKey && step.undoKey === last?.undoKey && step.before === last.after;
  const steps = isContinuation
    ? undo.with(-1, { ...last, after: step.after })
    : [...undo, step].slice(-MAX_UNDO_STEPS);
  setUndoStacks({ undo: steps, redo: [] });
}

/** Pops a step from the stack "undo" or "redo", and pushes its inverse onto the other. */
export function popUndoStep(source) {
  const stacks = getUndoStacks();
  const step = stacks[source].at(-1);
  if (!step) return null;
  const target = source === "undo" ? "redo" : "undo";
  const inverse = { before: step.after, after: step.before, pool: state.pool };
  setUndoStacks({ [source]: stacks[source].slice(0, -1), [target]: [...stacks[target], inverse] });
  return step;
}

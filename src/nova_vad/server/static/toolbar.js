// The editor's buttons for saving and undoing, and the note on the bank's file.

import { discardDraft, runCommand, submitEdit } from "./draft.js";
import { getUndoStacks, popUndoStep } from "./undo.js";
import { getElement, setText } from "viewer/dom.js";
import { state, subscribe } from "viewer/state.js";

export const hasUnsavedEdits = () => state.serverDraft.isUnsaved || state.hasPendingEdits;

function describeFile({ path, isShipped, isCopy }) {
  if (isShipped) return "This bank ships with nova-vad, so your edits are saved as a copy.";
  if (hasUnsavedEdits()) return `Not yet saved to ${path}`;
  if (isCopy) {
    const use = "list it under “banks” in your config, or give it to nova-vad detect as --bank";
    return `Saved as ${path}. To use it, ${use}.`;
  }
  if (state.draft?.bank)
    return `Saved in ${path}. Run snakemake or nova-vad detect again, then reload.`;
  return path;
}

function saveDraft(asCopy) {
  runCommand("save", { as_copy: asCopy, conflicts: state.serverDraft.conflicts });
}

function revertStep(stack) {
  const step = state.serverDraft && popUndoStep(stack);
  if (step) submitEdit(step.after, step.before, step.pool);
}

subscribe(["serverDraft", "hasPendingEdits", "draft"], () => {
  const isUnsaved = hasUnsavedEdits();
  setText("file", describeFile(state.serverDraft));
  getElement("save").disabled = getElement("discard").disabled = !isUnsaved;
  getElement("save-copy").disabled = false;
  getElement("open-original").hidden = isUnsaved || !state.serverDraft.isCopy;
});

subscribe(["serverDraft", "undoStacks"], () => {
  for (const [stack, steps] of Object.entries(getUndoStacks()))
    getElement(stack).disabled = !steps.length;
});

getElement("save").addEventListener("click", () => saveDraft(false));
// The second click of a double click would write a second copy.
getElement("save-copy").addEventListener("click", (event) => event.detail > 1 || saveDraft(true));
getElement("open-original").addEventListener("click", discardDraft);
getElement("discard").addEventListener("click", () => {
  if (confirm("Discard your unsaved edits, and read the bank's file again?")) discardDraft();
});
for (const stack of ["undo", "redo"])
  getElement(stack).addEventListener("click", () => revertStep(stack));

addEventListener("keydown", (event) => {
  const isShortcut = (event.ctrlKey || event.metaKey) && !event.altKey;
  // An <input>, such as the filter or a category's name, retains the browser's own undo.
  if (!isShortcut || state.tool !== "edit" || event.target.matches("input")) return;
  const key = event.key.toLowerCase();
  if (key !== "z" && !(key === "y" && event.ctrlKey)) return;
  event.preventDefault();
  revertStep(key === "y" || event.shiftKey ? "redo" : "undo");
});

// What every panel shows: unsaved edits, conflicts, and errors of the bank's file or the server.

import { runCommand } from "./draft.js";
import { hasUnsavedEdits } from "./toolbar.js";
import { cloneTemplate, createSpan, getElement, setChildren, setText } from "viewer/dom.js";
import { state, subscribe } from "viewer/state.js";

let displayedLists;

function createOtherDraftRow({ path, bank }) {
  if (bank) return createSpan(`The bank ${bank} has unsaved edits.`);
  const text = `Unsaved edits to ${path}, which this run does not use.`;
  const item = cloneTemplate("other-draft", { ".text": text });
  item.querySelector("button").addEventListener("click", async () => {
    const response = await runCommand("save-other", { path });
    if (response) setText("saved-other", `Saved as ${response.savedPath}`);
  });
  return item;
}

/** Setting an alert's text again would repeat it to screen readers, and clear a selection. */
function updateText(id, text) {
  if (getElement(id).textContent !== (text ?? "")) setText(id, text);
}

subscribe(["serverDraft"], () => {
  const { conflicts, otherDrafts, fileError, runNotice } = state.serverDraft;
  const fallback = "This page uses its last valid version. Fix the file, or save a copy.";
  updateText("file-problem", fileError && `${fileError}\n${fallback}`);
  updateText("run-notice", runNotice);
  const lists = JSON.stringify([conflicts, otherDrafts]);
  if (lists === displayedLists) return;
  displayedLists = lists;
  getElement("conflicts").hidden = !conflicts.length;
  setChildren(getElement("conflict-list"), conflicts.map(createSpan));
  getElement("other-drafts").hidden = !otherDrafts.length;
  setChildren(getElement("other-drafts"), otherDrafts.map(createOtherDraftRow));
});

subscribe(["serverDraft", "hasPendingEdits"], () => {
  const { validationError } = state.serverDraft;
  updateText("draft-problem", validationError && `Not scored yet. ${validationError}`);
  getElement("unsaved").hidden = !hasUnsavedEdits();
});

subscribe(["syncError", "scoringError", "eventsError", "hasPendingEdits"], () => {
  const { syncError, scoringError, eventsError, hasPendingEdits } = state;
  const note = hasPendingEdits ? "\nThis browser keeps your latest edits until it can send them." : "";
  updateText("server-problem", syncError ? syncError + note : (scoringError ?? eventsError));
});

getElement("dismiss-conflicts").addEventListener("click", () =>
  runCommand("dismiss", { conflicts: state.serverDraft.conflicts }),
);

// The buttons that dismiss an event and undo that. scores.js then loads the new events.

import { post } from "./api.js";
import { synchronizeDraft } from "./draft.js";
import { cloneTemplate, getElement, setText } from "viewer/dom.js";
import { setCardAction } from "viewer/events.js";
import { state, subscribe, update } from "viewer/state.js";
import { formatCount } from "viewer/text.js";

const BUTTONS = {
  "": ["Dismiss", "Mark this event as normal, and suppress similar ones of this camera"],
  dismissed: ["Undo", "Undo this dismissal"],
  similar: ["Undo its dismissal", "Undo the dismissal that suppresses this event"],
};

/** Resolves to the response, or shows the error. `button` stays disabled after a success. */
async function sendFeedback(button, route, body) {
  button.disabled = true;
  setText("feedback-problem", "");
  try {
    return await post(route, body);
  } catch (error) {
    button.disabled = false;
    setText("feedback-problem", error.message);
  } finally {
    synchronizeDraft();
  }
}

async function dismissEvent(button, { start, category }) {
  const body = { bank: state.bank.name, video: state.video.name, start_s: start };
  const response = await sendFeedback(button, "dismiss-event", body);
  if (response) update({ lastDismissal: { ...response, category } });
}

async function undoDismissal(button, dismissalId) {
  const response = await sendFeedback(button, "undo-dismissal", { dismissal_id: dismissalId });
  if (response && state.lastDismissal?.dismissalId === dismissalId) update({ lastDismissal: null });
}

function createButton(event) {
  const button = cloneTemplate("feedback-button");
  [button.textContent, button.title] = BUTTONS[event.suppression];
  button.addEventListener("click", (click) => {
    if (click.detail > 1) return; // the second click may land on the card that has moved up
    if (event.suppression) undoDismissal(button, event.dismissalId);
    else dismissEvent(button, event);
  });
  return button;
}

subscribe(["lastDismissal", "bank"], (changed) => {
  getElement("dismissal").hidden = !state.lastDismissal;
  if (!state.lastDismissal) return;
  const { category, dismissalId, path } = state.lastDismissal;
  const { length } = [...state.bank.results.values()]
    .flatMap((result) => result.suppressed)
    .filter((event) => event.dismissalId === dismissalId && event.suppression === "similar");
  const similar = length ? `, which suppresses ${formatCount(length, "similar event")}` : "";
  setText("dismissal-text", `Dismissed ${category}${similar}.`);
  getElement("dismissal").title = `Saved in ${path}. The other results change at the next run.`;
  if (changed.includes("lastDismissal")) getElement("undo-dismissal").disabled = false;
});

getElement("undo-dismissal").addEventListener("click", ({ target }) =>
  undoDismissal(target, state.lastDismissal.dismissalId),
);
setCardAction(createButton);

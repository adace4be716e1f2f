// Synchronizes the categories that the editor shows with the server's draft of the bank.
// An edit is sent as the categories before and after it, and the server merges it.

import { coalesceCalls, get, post } from "./api.js";
import { addPendingEdit, pendingEdits, removePendingEdits, restorePendingEdits } from "./pending.js";
import { recordUndoStep } from "./undo.js";
import { setText } from "viewer/dom.js";
import { state, subscribe, update } from "viewer/state.js";

/** The name of the last entry of the categories, whose normal side is the bank's shared list. */
export const SHARED = "";
const DEBOUNCE_MS = 250;
const POLL_INTERVAL_MS = 3000;
let queue = Promise.resolve();
let timer;

export const isEqual = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const hasPendingEdits = (bank) => pendingEdits.some((edit) => edit.bank === bank);

/** Requests are serialized, so that an older response never replaces a newer one. */
function enqueueTask(task, onError) {
  queue = queue.then(task).catch(onError);
  return queue;
}

/** A category that was renamed or removed gives way to the one that now has its index. */
function resolvePool(categories, requested = state.pool) {
  const findIndex = (list) => list?.findIndex(({ name }) => name === requested?.category) ?? -1;
  if (requested?.category === SHARED) return { ...requested, side: "normal" };
  if (findIndex(categories) >= 0) return requested;
  const index = Math.max(Math.min(findIndex(state.bankCategories), categories.length - 2), 0);
  return { category: categories[index]?.name, side: requested?.side ?? "anomaly" };
}

function showDraft(serverDraft) {
  const changes = { serverDraft, hasPendingEdits: pendingEdits.length > 0, syncError: null };
  const { name, categories } = serverDraft;
  const isOtherBank = name !== state.serverDraft?.name;
  // While edits are pending, the page has newer text than the server.
  if (isOtherBank || !(hasPendingEdits(name) || isEqual(categories, state.bankCategories)))
    Object.assign(changes, { bankCategories: categories, pool: resolvePool(categories) });
  update(changes);
}

/** Returns the server's last response, if there was anything to send. */
async function sendPendingEdits() {
  let response;
  while (pendingEdits.length) {
    const [edit] = pendingEdits;
    const { id, bank, base, edited } = Object.assign(edit, { isSent: true });
    response = await post("edit", { id, bank, base, edited });
    removePendingEdits((other) => other === edit);
  }
  return response;
}

/** Sends the pending edits, and fetches those made elsewhere. */
export const synchronizeDraft = coalesceCalls(() =>
  enqueueTask(
    async () => {
      const response = await sendPendingEdits();
      const bank = state.bank.bankName;
      const serverDraft = response?.name === bank ? response : await get("draft", { bank });
      const isOtherBank = bank !== state.serverDraft?.name;
      if (isOtherBank) restorePendingEdits(serverDraft);
      showDraft(serverDraft);
      if (isOtherBank && pendingEdits.length) synchronizeDraft();
    },
    (error) => update({ syncError: error.message }),
  ),
);

/** Queues the change from `base` to `edited`. If `base` is outdated, the server's reply shows it. */
export function submitEdit(base, edited, requestedPool) {
  const { name: bank, path } = state.serverDraft;
  addPendingEdit({ bank, path, base, edited });
  const bankCategories = isEqual(base, state.bankCategories) ? edited : state.bankCategories;
  const pool = resolvePool(bankCategories, requestedPool);
  update({ bankCategories, pool, hasPendingEdits: true });
  setText("edit-problem", "");
  clearTimeout(timer);
  timer = setTimeout(synchronizeDraft, DEBOUNCE_MS);
}

/** Consecutive edits with the same `undoKey` are undone together. */
export function editCategories(categories, { pool, undoKey } = {}) {
  if (isEqual(categories, state.bankCategories)) return;
  recordUndoStep({ before: state.bankCategories, after: categories, pool: state.pool, undoKey });
  submitEdit(state.bankCategories, categories, pool);
}

/** `requested.sentence` optionally names the sentence to focus. */
export function selectPool(requested) {
  const pool = { side: "anomaly", ...requested };
  update({ pool: state.bankCategories ? resolvePool(state.bankCategories, pool) : pool });
}

/** Posts to `route` after the pending edits. Resolves to the response, or shows the error. */
export function runCommand(route, fields) {
  const bank = state.serverDraft.name;
  setText("edit-problem", "");
  return enqueueTask(
    async () => {
      const { version } = (await sendPendingEdits()) ?? state.serverDraft;
      const serverDraft = await post(route, { bank, version, ...fields });
      showDraft(serverDraft);
      return serverDraft;
    },
    (error) => {
      setText("edit-problem", error.message);
      synchronizeDraft();
    },
  );
}

export async function discardDraft() {
  const { bankCategories: before, pool, serverDraft } = state;
  // An edit that the server rejects would otherwise block the request.
  if (state.syncError) removePendingEdits((edit) => edit.bank === serverDraft.name);
  // A poll under way may bring edits that the user has not seen, which must not be discarded.
  const fields = hasPendingEdits(serverDraft.name) ? {} : { version: serverDraft.version };
  const response = await runCommand("discard", fields);
  if (response) recordUndoStep({ before, after: response.categories, pool });
}

const pollDraft = () => document.hidden || synchronizeDraft();

subscribe(["bank"], () => state.bank.bankName === state.serverDraft?.name || synchronizeDraft());
setInterval(pollDraft, POLL_INTERVAL_MS);
addEventListener("focus", pollDraft);
document.addEventListener("visibilitychange", synchronizeDraft);

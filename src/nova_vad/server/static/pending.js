// The edits that the server has not acknowledged. They are mirrored to localStorage on each
// keystroke, so that they survive a reload, a closed tab and a stopped server.

import { getElement } from "viewer/dom.js";

const KEY_PREFIX = `nova-vad-edits:${getElement("tool-panels").dataset.storeKey}:`;
const storageKey = KEY_PREFIX + crypto.randomUUID(); // one per page, so that tabs never collide

/** Oldest first. Each is `{id, bank, path, base, edited, isSent}`. */
export let pendingEdits = [];

function setPendingEdits(edits) {
  pendingEdits = edits;
  try {
    writeEdits(storageKey, edits);
    return true;
  } catch {
    return false; // storage is full or disabled; `beforeunload` still warns
  }
}

function writeEdits(key, edits) {
  if (edits.length) localStorage.setItem(key, JSON.stringify(edits));
  else localStorage.removeItem(key);
}

/** Extends the last edit if possible. A sent one is immutable, since it may have been applied. */
export function addPendingEdit(edit) {
  const last = pendingEdits.at(-1);
  const isContinuation = last?.edited === edit.base && last.bank === edit.bank && !last.isSent;
  setPendingEdits([
    ...(isContinuation ? pendingEdits.slice(0, -1) : pendingEdits),
    { ...edit, base: isContinuation ? last.base : edit.base, id: crypto.randomUUID() },
  ]);
}

export function removePendingEdits(predicate) {
  setPendingEdits(pendingEdits.filter((edit) => !predicate(edit)));
}

/** Takes over the edits to this bank or file that other pages left in localStorage. */
export function restorePendingEdits({ name, path }) {
  let keys;
  try {
    keys = Object.keys(localStorage);
  } catch {
    return; // storage is disabled
  }
  for (const key of keys.filter((key) => key.startsWith(KEY_PREFIX) && key !== storageKey)) {
    const edits = JSON.parse(localStorage.getItem(key)) ?? [];
    const isMatch = (edit) => edit.bank === name || edit.path === path;
    const restored = edits.filter(isMatch).map((edit) => ({ ...edit, bank: name, isSent: true }));
    const remaining = edits.filter((edit) => !isMatch(edit));
    if (restored.length && setPendingEdits([...pendingEdits, ...restored]))
      writeEdits(key, remaining);
  }
}

addEventListener("beforeunload", (event) => {
  // Before any interaction, the browser logs an error instead of asking.
  if (pendingEdits.length && navigator.userActivation.hasBeenActive) event.preventDefault();
});

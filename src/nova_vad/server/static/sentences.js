// The selected pool's sentences, one field each.

import { editCategories, isEqual } from "./draft.js";
import { getElement, setChildren, cloneTemplate } from "viewer/dom.js";
import { state, subscribe } from "viewer/state.js";

const list = getElement("sentences");
let displayedPoolKey;
let ignoresBackspaceRepeat = false; // after a removal has moved the focus to another sentence

export const normalizeWhitespace = (text) => text.toWellFormed().trim().split(/\s+/).join(" ");
const getFields = () => Array.from(list.querySelectorAll("textarea"));
const readSentences = () =>
  getFields()
    .flatMap((field) => field.value.split("\n"))
    .map(normalizeWhitespace)
    .filter(Boolean);

function submitSentences(undoKey) {
  const { category, side } = state.pool;
  const categories = state.bankCategories.map((entry) =>
    entry.name === category ? { ...entry, [side]: readSentences() } : entry,
  );
  editCategories(categories, { undoKey });
}

function removeRow(item) {
  const neighbor = item.previousElementSibling ?? item.nextElementSibling;
  const field = neighbor?.querySelector("textarea");
  field?.focus();
  field?.setSelectionRange(field.value.length, field.value.length);
  item.remove();
  submitSentences();
}

function handleKey(event, item) {
  if (!event.repeat) ignoresBackspaceRepeat = false;
  if (event.key === "Enter" && !event.isComposing) {
    event.preventDefault();
    if (!event.repeat) addRow((added) => item.after(added));
  } else if (event.key === "Backspace" && (ignoresBackspaceRepeat || !event.target.value)) {
    event.preventDefault();
    if (event.repeat) return;
    ignoresBackspaceRepeat = true;
    removeRow(item);
  }
}

function createRow(text) {
  const item = cloneTemplate("sentence");
  const field = item.querySelector("textarea");
  // The style sheet sizes the field by a hidden copy of its text.
  const resizeField = () => (field.parentElement.dataset.text = field.value);
  field.value = text;
  resizeField();
  field.addEventListener("input", () => (resizeField(), submitSentences(field)));
  field.addEventListener("keydown", (event) => handleKey(event, item));
  // The second click of a double click lands on the row that has moved up.
  item.querySelector("button").addEventListener("click", (event) => {
    if (event.detail <= 1) removeRow(item);
  });
  return item;
}

function addRow(insertRow) {
  const item = createRow("");
  insertRow(item);
  item.querySelector("textarea").focus();
}

/** Shows an undo or an edit from elsewhere, and retains the focus and the caret. */
function updateRows(sentences) {
  const field = getFields().find((entry) => entry === document.activeElement);
  const rows = sentences.map(createRow);
  if (!field) return setChildren(list, rows);
  const [item, text] = [field.closest("li"), normalizeWhitespace(field.value)];
  const oldIndex = getFields().indexOf(field);
  if (text && !sentences.includes(text)) {
    setChildren(list, rows);
    return (getFields()[oldIndex] ?? getFields().at(-1))?.focus();
  }
  const index = text ? sentences.indexOf(text) : oldIndex;
  for (const other of Array.from(list.children)) if (other !== item) other.remove();
  item.before(...rows.slice(0, index));
  item.after(...rows.slice(text ? index + 1 : index));
}

subscribe(["bankCategories", "pool"], (changed) => {
  if (!state.bankCategories) return;
  const { category, side, sentence } = state.pool;
  const sentences = state.bankCategories.find(({ name }) => name === category)?.[side] ?? [];
  const poolKey = JSON.stringify([state.serverDraft.name, category, side]);
  if (poolKey !== displayedPoolKey) setChildren(list, sentences.map(createRow));
  else if (!isEqual(sentences, readSentences())) updateRows(sentences);
  displayedPoolKey = poolKey;
  if (!list.children.length) list.append(createRow(""));
  if (changed.includes("pool"))
    getFields()
      .find((field) => field.value === sentence)
      ?.focus();
});

subscribe(["bankCategories", "pool", "draft"], () => {
  const truncated = new Set(state.draft?.truncated);
  for (const field of getFields()) {
    field
      .closest("li")
      .classList.toggle("truncated", truncated.has(normalizeWhitespace(field.value)));
  }
});

getElement("add").addEventListener("click", () => addRow((added) => list.append(added)));

// Selects a pool, and adds, renames and removes categories.

import { editCategories, isEqual, selectPool, SHARED } from "./draft.js";
import { normalizeWhitespace } from "./sentences.js";
import { getElement, setChildren } from "viewer/dom.js";
import { state, subscribe } from "viewer/state.js";

const [category, side, form, nameField] = [
  "category",
  "side",
  "category-form",
  "category-name",
].map(getElement);
const SHARED_TITLE = "All categories (shared)";
let renamedCategory = null; // null while the form adds a category

function openForm(name) {
  renamedCategory = name;
  form.hidden = false;
  getElement("category-submit").textContent = name === null ? "Add" : "Rename";
  nameField.value = name ?? "";
  nameField.setCustomValidity("");
  nameField.focus();
  nameField.select();
}

const closeForm = () => (form.hidden = true);

function validateName(name) {
  if (!name) return "Give the category a name.";
  const isDuplicate = (entry) =>
    entry.name !== renamedCategory && entry.name.toLowerCase() === name.toLowerCase();
  return state.bankCategories.some(isDuplicate) ? `The bank already has a category “${name}”.` : "";
}

function submitForm(event) {
  event.preventDefault();
  const name = normalizeWhitespace(nameField.value);
  nameField.setCustomValidity(validateName(name));
  if (!nameField.reportValidity()) return;
  closeForm();
  if (renamedCategory === null) {
    const pool = { category: name, side: "anomaly", sentence: "" };
    const entry = { name, anomaly: [], normal: [] };
    editCategories(state.bankCategories.toSpliced(-1, 0, entry), { pool });
  } else {
    const categories = state.bankCategories.map((entry) =>
      entry.name === renamedCategory ? { ...entry, name } : entry,
    );
    editCategories(categories, { pool: { category: name, side: state.pool.side } });
    category.focus();
  }
}

subscribe(["bankCategories", "pool"], () => {
  if (!state.bankCategories) return;
  const categoryNames = state.bankCategories.map(({ name }) => name).filter((name) => name !== SHARED);
  const names = [SHARED, ...categoryNames];
  const displayedNames = Array.from(category.options, ({ value }) => value);
  if (!isEqual(names, displayedNames))
    setChildren(
      category,
      names.map((name) => new Option(name || SHARED_TITLE, name)),
    );
  category.value = state.pool.category;
  side.value = state.pool.side;
  getElement("bank-editor").disabled = false;
  const isShared = state.pool.category === SHARED;
  side.disabled = getElement("rename-category").disabled = isShared;
  getElement("remove-category").disabled = isShared || categoryNames.length < 2;
  getElement("shared-note").hidden = !isShared;
});

for (const selector of [category, side]) {
  selector.addEventListener("change", () => {
    closeForm();
    selectPool({ category: category.value, side: side.value });
  });
}
getElement("add-category").addEventListener("click", () => openForm(null));
getElement("rename-category").addEventListener("click", () => openForm(state.pool.category));
getElement("remove-category").addEventListener("click", (event) => {
  if (event.detail > 1) return; // a double click would also remove the next category
  closeForm();
  editCategories(state.bankCategories.filter(({ name }) => name !== state.pool.category));
});
getElement("category-cancel").addEventListener("click", closeForm);
form.addEventListener("submit", submitForm);
nameField.addEventListener("input", () => nameField.setCustomValidity(""));
nameField.addEventListener("keydown", (event) => event.key === "Escape" && closeForm());

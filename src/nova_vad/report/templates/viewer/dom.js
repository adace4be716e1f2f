// Small helpers for the document.

export const getElement = (id) => document.getElementById(id);

/** Text is always set as text, never as markup. */
export const createSpan = (textContent) =>
  Object.assign(document.createElement("span"), { textContent });

/** Clones a <template> and sets a text for each selector in `texts`. */
export function cloneTemplate(id, texts = {}) {
  const element = getElement(id).content.firstElementChild.cloneNode(true);
  for (const [selector, text] of Object.entries(texts)) {
    element.querySelector(selector).textContent = text;
  }
  return element;
}

/** Allows a file name to wrap after each `_` or `/`, so that dates and numbers stay intact. */
export function addLineBreaks(name) {
  return name.split(/(?<=[_/])/).flatMap((part) => [part, document.createElement("wbr")]);
}

/** Shows the element with this text, or hides it if there is none. */
export function setText(id, text) {
  Object.assign(getElement(id), { textContent: text ?? "", hidden: !text });
}

export function setChildren(list, items) {
  list.replaceChildren();
  for (const item of items) list.append(item);
}

/** Scrolls only the list. `scrollIntoView` would move the whole page too. */
export function scrollToItem(list, item) {
  const [outer, inner] = [list, item].map((element) => element.getBoundingClientRect());
  if (!inner.height || (inner.top >= outer.top && inner.bottom <= outer.bottom)) return;
  list.scrollTop += inner.top - outer.top - Math.max(outer.height - inner.height, 0) / 2;
}

/** Modified keys and clicks are left to the browser, such as Alt+← for Back. */
export const isModified = (event) => event.altKey || event.ctrlKey || event.metaKey;

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

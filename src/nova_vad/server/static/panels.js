// Puts the panels into the viewer, and shows the selected one.

import { banks } from "viewer/data.js";
import { getElement, cloneTemplate, scrollToItem } from "viewer/dom.js";
import { state, subscribe, update } from "viewer/state.js";

getElement("tools").append(...cloneTemplate("tool-panels").children);
// The list of events has just become shorter.
for (const event of document.querySelectorAll("#events .playing"))
  scrollToItem(getElement("events"), event);

for (const tab of getElement("tool-tabs").children) {
  tab.addEventListener("click", () => update({ tool: tab.value }));
  subscribe(["tool"], () => {
    tab.setAttribute("aria-pressed", tab.value === state.tool);
    getElement(`${tab.value}-panel`).hidden = tab.value !== state.tool;
  });
}

// The server runs no method's code, so only NOVA's curves can follow an edit.
subscribe(["tool", "bank"], (changed) => {
  if (state.tool !== "edit" || state.bank.method === "nova") return;
  update(changed.includes("tool") ? { bank: banks.get(state.bank.bankName) } : { tool: "explain" });
});

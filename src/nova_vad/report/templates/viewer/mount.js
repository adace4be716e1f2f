// Puts the viewer's markup and styles into the page. `build_import_map` writes assets.js.

import assets from "viewer/assets.js";

const section = document.getElementById("videos");
// The pages of earlier versions hold markup of their own.
for (const element of section.querySelectorAll(":scope > :not(#unreadable)")) element.remove();
section.insertAdjacentHTML("beforeend", assets.markup);
document.head.append(
  Object.assign(document.createElement("style"), { textContent: assets.styles }),
);

// The line above the viewer: what the selected bank found, and the choice of bank.
// If cameras have different limits, that of the selected video is described below its curves.

import { banks, videoNoun } from "viewer/data.js";
import { getElement, setText } from "viewer/dom.js";
import { getSelectedResult, state, subscribe, update } from "viewer/state.js";
import { formatCount } from "viewer/text.js";

const selector = getElement("bank");
const hasMethods = [...banks.values()].some(({ method }) => method !== "nova");

subscribe(["bank"], () => {
  const { name, results, rule, cameraRules, notes, feedbackWarnings, change } = state.bank;
  const { source, origin, warning } =
    cameraRules.length > 1 ? { origin: `The ${rule} depends on the camera.` } : state.bank;
  const counts = Array.from(results.values(), (result) => result.events.length).filter(Boolean);
  const total = counts.reduce((sum, count) => sum + count, 0);
  const videoCountText = formatCount(results.size, videoNoun);
  const eventCountText = total
    ? `${formatCount(total, "event")} in ${counts.length} of`
    : "No event in";
  const suppressedCount = [...results.values()].flatMap((result) => result.suppressed).length;
  const suppressedText = suppressedCount ? `, and ${suppressedCount} suppressed` : "";
  setText("totals", `${eventCountText} ${videoCountText}${suppressedText}.`);
  setText("origin", origin);
  setText("since", change);
  setText("warning", [warning, ...feedbackWarnings].filter(Boolean).join(" "));
  setText("notes", notes.join(" "));
  getElement("warning").classList.toggle("uncalibrated", source === "default");
  selector.replaceChildren(...Array.from(banks.keys(), (key) => new Option(key, key)));
  selector.value = name;
  selector.previousSibling.textContent = hasMethods ? "Bank+method " : "Bank ";
  selector.parentElement.hidden = banks.size < 2;
});

subscribe(["bank", "video"], () => {
  const rule = state.bank.cameraRules.length > 1 ? getSelectedResult().rule : {};
  const { camera, matched_by: matchedBy, origin, warning } = rule;
  const match = camera ? `This video shows the camera ${camera}, by ${matchedBy}. ` : "";
  setText("camera-rule", origin && match + origin);
  setText("camera-warning", warning);
});

selector.addEventListener("change", () => {
  update({ bank: banks.get(selector.value), unknown: "" }, { step: true });
});

// One small curve for each category, of the measure that names events or that sets the score.

import { findIndexAt } from "viewer/axis.js";
import { getElement, setChildren, cloneTemplate } from "viewer/dom.js";
import { buildAreaPath, buildBandsPath, resampleMaxima } from "viewer/paths.js";
import { getSelectedResult, state, subscribe } from "viewer/state.js";

const DEFAULT_LANE_COUNT = 3;
const [list, showAll, selector] = ["lanes", "all-categories", "measure"].map(getElement);
let lanes = [];

/** Returns each sample's highest value of any category. */
const computeMaxima = (curves) =>
  curves[0].values.map((_, sample) => Math.max(...curves.map(({ values }) => values[sample])));

function createLane({ name, values }, maxima, { low, high }) {
  const [{ sampleStarts }, axis] = [state.detail, state.view];
  const element = cloneTemplate("lane", { ".name": name });
  const leadingValues = values.map((value, sample) => (value === maxima[sample] ? value : low));
  for (const [selector, curve] of Object.entries({ ".all": values, ".leading": leadingValues })) {
    const path = buildAreaPath(resampleMaxima(curve, sampleStarts, axis), high, low);
    element.querySelector(selector).setAttribute("d", path);
  }
  element.querySelector(".pause-bands").setAttribute("d", buildBandsPath(axis.pauses, axis));
  return { element, values };
}

function drawLanes() {
  const { bank, detail } = state;
  const count = showAll.checked ? bank.categoryCount : DEFAULT_LANE_COUNT;
  getElement("categories").hidden = bank.categoryCount < 2;
  showAll.parentElement.hidden = bank.categoryCount <= DEFAULT_LANE_COUNT;
  // Reserving the height prevents a layout shift when the curves load.
  list.style.setProperty("--lanes", Math.min(bank.categoryCount, count));
  if (detail) selector.disabled = !detail.measures.fit || !bank.hasMargin;
  if (detail && selector.disabled) selector.value = bank.hasMargin ? "score" : "fit";
  const measure = detail?.measures[selector.value];
  lanes = [];
  if (measure) {
    const events = selector.value === "fit" ? getSelectedResult().events : [];
    const eventCategories = new Set(events.map((event) => event.category));
    const maxima = computeMaxima(measure.curves);
    lanes = measure.curves
      .toSorted((a, b) => eventCategories.has(b.name) - eventCategories.has(a.name))
      .slice(0, count)
      .map((curve) => createLane(curve, maxima, measure));
  }
  setChildren(
    list,
    lanes.map((lane) => lane.element),
  );
  updateReadout();
}

function updateReadout() {
  const { hoverTime, time, view, detail } = state;
  const isHovered = hoverTime !== null && view.start <= hoverTime && hoverTime <= view.end;
  for (const { element, values } of lanes) {
    const sample = findIndexAt(detail.sampleStarts, isHovered ? hoverTime : time);
    element.querySelector(".value").textContent = values[sample].toFixed(3).replace("-", "−");
  }
}

subscribe(["video", "bank", "detail", "view"], drawLanes);
subscribe(["time", "hoverTime"], updateReadout);
for (const control of [showAll, selector]) control.addEventListener("change", drawLanes);

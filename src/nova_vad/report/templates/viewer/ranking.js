// The list of videos and its filter.

import { formatPeriod } from "viewer/clock.js";
import { videoNoun } from "viewer/data.js";
import {
  addLineBreaks,
  getElement,
  clamp,
  setChildren,
  cloneTemplate,
  isModified,
  scrollToItem,
} from "viewer/dom.js";
import { createMatcher, buildSearchIndex } from "viewer/filter.js";
import { buildAreaPath, getOutlinePoints } from "viewer/paths.js";
import { SEEK_OFFSET_S, state, subscribe, update } from "viewer/state.js";
import { formatCount, getHeightName, formatHeight } from "viewer/text.js";

const [list, filter, onlyEvents] = ["ranking", "filter", "only-events"].map(getElement);
let rows = [];

const getVisibleRows = () => rows.filter((row) => !row.element.hidden);
const getSelectedRow = () => rows.find((row) => row.video === state.video);

/** Goes to the file of a recording that the filter has matched. */
function selectRow({ video, matchedFile }, options) {
  const { offset } = matchedFile ?? {};
  update({ video, ...(offset && { time: offset + SEEK_OFFSET_S }), unknown: "" }, options);
}

function makeRow({ video, events, suppressed, rule, height, outline, strengthOutline }) {
  const strongest = events.toSorted((a, b) => b.height - a.height);
  const categories = [...new Set(strongest.map((event) => event.category))];
  const summary = events.length
    ? [formatCount(events.length, "event"), categories.join(", ")]
    : ["No event"];
  if (suppressed.length) summary.push(`${suppressed.length} suppressed`);
  const { title, files } = video;
  const fileStart = title.lastIndexOf("/") + 1;
  const period = formatPeriod(video).replaceAll("-", "-\u2060"); // no line break within a date
  const extent = [period, formatCount(files.length, "file")].filter(Boolean);
  const element = cloneTemplate("video-row", {
    ".name > :first-child": title.slice(0, fileStart),
    ".extent": files.length > 1 ? extent.join(" · ") : "",
    ".height": formatHeight(state.bank, height),
    ".about": [...(video.damage.length ? ["Damaged"] : []), ...summary].join(" · "),
  });
  element.querySelector(".file").append(...addLineBreaks(title.slice(fileStart)));
  element.title = title;
  element.querySelector(".height").title = `Highest ${getHeightName(state.bank)}`;
  element.classList.toggle("alarm", events.length > 0);
  const [values, minTop] = strengthOutline
    ? [strengthOutline, rule.threshold]
    : [outline, (state.bank.rule === "threshold" && rule.threshold) || state.bank.lowestTop];
  const range = [Math.max(minTop, ...values), Math.min(0, ...values)];
  const path = buildAreaPath(getOutlinePoints(values), ...range);
  element.querySelector("path").setAttribute("d", path);
  const row = {
    video,
    element,
    hasEvents: events.length > 0,
    searchIndex: buildSearchIndex(video, [...categories, suppressed.length ? "suppressed" : ""]),
  };
  element.addEventListener("click", () => {
    selectRow(row, { step: true });
    getElement("ticks").scrollIntoView({ block: "nearest" });
  });
  return row;
}

function listVideos() {
  rows = Array.from(state.bank.results.values(), makeRow);
  setChildren(
    list,
    rows.map((row) => row.element),
  );
  list.setAttribute("aria-label", `Videos, highest ${getHeightName(state.bank)} first`);
}

function applyFilter() {
  if (filter.value !== state.filter) filter.value = state.filter;
  onlyEvents.checked = state.onlyEvents;
  const findMatchingFile = createMatcher(state.filter);
  for (const row of rows) {
    row.matchedFile = findMatchingFile(row.searchIndex);
    row.element.hidden = !row.matchedFile || (state.onlyEvents && !row.hasEvents);
  }
  const { length } = getVisibleRows();
  const totalText = formatCount(rows.length, videoNoun);
  getElement("count").textContent = length < rows.length ? `${length} of ${totalText}` : totalText;
  getElement("no-match").hidden = length > 0;
}

function markSelectedRow(changed) {
  const { element } = getSelectedRow();
  list.querySelector("[aria-selected='true']")?.setAttribute("aria-selected", "false");
  element.setAttribute("aria-selected", "true");
  // The list is a single tab stop, and the arrow keys move within it.
  list.querySelector("[tabindex='0']")?.setAttribute("tabindex", "-1");
  (element.hidden ? getVisibleRows()[0]?.element : element)?.setAttribute("tabindex", "0");
  if (changed.includes("video") || changed.includes("bank")) scrollToItem(list, element);
  else list.scrollTop = 0;
}

function moveByKey(event) {
  const currentIndex = getVisibleRows().findIndex((row) => row.element === event.target);
  const targetIndex = {
    ArrowUp: currentIndex - 1,
    ArrowDown: currentIndex + 1,
    PageUp: currentIndex - 10,
    PageDown: currentIndex + 10,
    Home: 0,
    End: Infinity,
    Enter: currentIndex,
    " ": currentIndex,
  }[event.key];
  if (targetIndex !== undefined) selectByKey(event, targetIndex);
}

function selectByKey(event, targetIndex) {
  const visibleRows = getVisibleRows();
  if (!visibleRows.length || isModified(event)) return;
  event.preventDefault();
  const row = visibleRows[clamp(targetIndex, 0, visibleRows.length - 1)];
  // A key that is held down would fill the history.
  selectRow(row, { step: !event.repeat });
  row.element.focus({ preventScroll: true });
}

subscribe(["bank"], listVideos);
subscribe(["bank", "filter", "onlyEvents"], applyFilter);
subscribe(["bank", "filter", "onlyEvents", "video"], markSelectedRow);
filter.addEventListener("input", () => update({ filter: filter.value }));
filter.addEventListener("keydown", (event) => {
  if (["Enter", "ArrowDown"].includes(event.key) && !event.isComposing) selectByKey(event, 0);
});
onlyEvents.addEventListener("change", () => update({ onlyEvents: onlyEvents.checked }));
list.addEventListener("keydown", moveByKey);

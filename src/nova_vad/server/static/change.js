// The effect of the edits: AUC and the event count immediately, then each changed event and metric.

import { get, coalesceCalls } from "./api.js";
import { formatMoment, hasClock } from "viewer/clock.js";
import { files } from "viewer/data.js";
import { getElement, setChildren, cloneTemplate, setText } from "viewer/dom.js";
import { jumpTo, state, subscribe } from "viewer/state.js";
import { formatCount } from "viewer/text.js";

const MAX_LISTED_VIDEOS = 3;
const MAX_LISTED_EVENTS = 100; // of each kind
const formatPercent = (value) => (value == null ? "–" : (100 * value).toFixed(2));
const preventWrapping = (text) => text.replaceAll(" ", "\u00a0");
const formatSigned = (value) => `${value < 0 ? "−" : "+"}${formatPercent(Math.abs(value))}`;

const createMetricRow = ({ title, before, after, difference }) =>
  cloneTemplate("metric", {
    ".title": title,
    ".before": before,
    ".after": after,
    ".change": difference.replace(", ", ",\u00a0"),
  });

function createEventRow({ kind, video, interval, category, label, time }) {
  const { video: recording, offset } = files.get(video);
  const when = hasClock(recording) ? formatMoment(recording, offset + time) : interval;
  const item = cloneTemplate("changed-event", {
    ".kind": kind,
    ".text": video,
    ".note": [when, category, label].filter(Boolean).join(" · "),
  });
  const fields = { video, bank: state.draft.name, t: time };
  item.querySelector("a").href = `#${new URLSearchParams(fields)}`;
  return item;
}

function showEvents(eventRows) {
  const groups = [...Map.groupBy(eventRows, (row) => row.kind)];
  const listedRows = groups.flatMap(([, rows]) => rows.slice(0, MAX_LISTED_EVENTS));
  setChildren(getElement("changed-events"), listedRows.map(createEventRow));
  const omittedCounts = groups
    .filter(([, rows]) => rows.length > MAX_LISTED_EVENTS)
    .map(([kind, rows]) => `${rows.length - MAX_LISTED_EVENTS} more ${kind}`);
  setText("omitted-events", omittedCounts.length ? `… and ${omittedCounts.join(", ")}` : "");
}

function createVideoRow({ video, auc_a: before, auc_b: after, auc_change: change }) {
  const note = `AUC ${formatPercent(before)} → ${formatPercent(after)}`;
  const item = cloneTemplate("hit", {
    ".text": video,
    ".note": note,
    ".value": formatSigned(change),
  });
  item.addEventListener("click", () => jumpTo(video));
  return item;
}

function showChange({ summary, eventRows, metricRows, gained = [], lost = [] }) {
  setText("interval", summary);
  showEvents(eventRows);
  setChildren(getElement("metrics-now"), metricRows.map(createMetricRow));
  const changedVideos = [gained, lost].flatMap((videos) => videos.slice(0, MAX_LISTED_VIDEOS));
  setChildren(getElement("moved"), changedVideos.map(createVideoRow));
  getElement("change").classList.remove("stale");
}

const loadChange = coalesceCalls(async () => {
  const { draft } = state;
  if (!draft.bank) return;
  try {
    const change = await get("change", { bank: draft.name });
    if (draft === state.draft) showChange(change);
  } catch (error) {
    setText("edit-problem", error.message);
  }
});

subscribe(["draft"], () => {
  const { auc, events, edits, bank } = state.draft;
  const [before, now] = auc?.[1] == null ? [] : auc.map(formatPercent);
  const parts = [
    now && `AUC ${bank ? `${before} → ` : ""}${now}`,
    `${bank ? `${events[0]} → ` : ""}${formatCount(events[1], "event")}`,
  ];
  setText("outcome", parts.filter(Boolean).map(preventWrapping).join(" · "));
  setText("interval", bank && "Comparing with the run…");
  setText("edits", edits.join("\n"));
  getElement("change").hidden = !bank;
  getElement("change-table").hidden = !auc;
  getElement("change").classList.add("stale");
  document.body.classList.toggle("edited", Boolean(bank));
  loadChange();
});

subscribe(["typing"], () => getElement("outcome").classList.toggle("stale", state.typing));

// Why the selected moment is inside or outside an event, and why it scored as it did.

import { get, coalesceCalls } from "./api.js";
import { selectPool, SHARED } from "./draft.js";
import { formatInterval, formatMoment } from "viewer/clock.js";
import { files } from "viewer/data.js";
import { getElement, setChildren, cloneTemplate, setText } from "viewer/dom.js";
import { findFileAt } from "viewer/files.js";
import { getSelectedResult, SEEK_OFFSET_S, state, subscribe, update } from "viewer/state.js";
import { formatScore, formatTime } from "viewer/text.js";

const PART_LABELS = {
  contrast: "contrast",
  anchor: "anchor",
  interpolation: "between samples",
  gate: "motion gate",
  smoothing: "smoothing",
};
const NO_MARGIN_MESSAGE =
  "This method gives its own scores. Only NOVA and a transform can be explained.";
// The seconds into a file in `_describe_limit_verdict`, which the time on the axis replaces.
const VERDICT_TIME_PATTERN = /(?<= at )[\d.]+ s( from the start of .*)?(?=, and an event)/;
const formatSimilarity = (value) => value.toFixed(3).replace("-", "−");

function createMatchButton(category, side, { text, similarity, counted = true, shared = false }) {
  const value = similarity === undefined ? "" : formatSimilarity(similarity);
  const button = cloneTemplate("match", { ".text": text, ".value": value });
  button.classList.toggle("shared", shared);
  button.classList.toggle("uncounted", !counted);
  button.addEventListener("click", () => {
    update({ tool: "edit" });
    selectPool({ category: shared ? SHARED : category, side, sentence: text });
  });
  return button;
}

function createCategoryRow(entry, roles) {
  const item = cloneTemplate("reason", {
    ".name": entry.category,
    ".roles": roles.join(", "),
    ".plus": formatSimilarity(entry.u_plus),
    ".minus": formatSimilarity(entry.u_minus),
    ".score": formatScore(entry.score),
  });
  item.open = roles.length > 0;
  for (const side of ["anomaly", "normal"]) {
    const matches = entry[`${side}_sentences`].map((sentence) =>
      createMatchButton(entry.category, side, sentence),
    );
    setChildren(item.querySelector(`.${side}`), matches);
  }
  return item;
}

/** The times of an explanation count from the start of its file, and an event's from its own. */
const formatFileTime = ({ video, offset }, time) => formatMoment(video, offset + time);

function showEvent({ event, verdict }) {
  const file = files.get(event?.video);
  const { video, offset } = file ?? {};
  const interval = event && formatInterval(video, offset + event.start_s, offset + event.end_s);
  setText("verdict-title", event ? `In the event ${event.category}, ${interval}` : "In no event");
  const peak = video?.isRecording && formatFileTime(file, event.strength_peak_s);
  setText("verdict", peak ? verdict.replace(VERDICT_TIME_PATTERN, peak) : verdict);
  getElement("naming").hidden = !event?.fits; // the method `reference` has none
  if (!event?.fits) return;
  const [best, next] = event.fits;
  const runnerUp = next ? `; ${next.category} ${formatSimilarity(next.u_plus)}` : "";
  setText(
    "naming-reason",
    `These sentences name it, since they fit best (${formatSimilarity(best.u_plus)} at ` +
      `${formatFileTime(file, best.time_s)}${runnerUp}):`,
  );
  setChildren(
    getElement("naming-sentences"),
    event.sentences.map((text) => createMatchButton(event.category, "anomaly", { text })),
  );
}

function showScore({ time_s: time, frame, score, parts, categories, best_fit: bestFit }, file) {
  const position = `${formatFileTime(file, time)}, frame ${frame}`;
  const fileName = file.video.isRecording ? ` of ${file.name}` : "";
  setText("moment", `Score ${formatScore(score)} at ${position}${fileName}`);
  const terms = Object.entries(PART_LABELS).map(([key, name], index) => {
    const sign = index === 0 ? "=" : parts[key] < 0 ? "−" : "+";
    return `${sign}\u00a0${Math.abs(parts[key]).toFixed(3)}\u00a0${name}`;
  });
  setText("parts", terms.join(" "));
  const rows = categories.map((entry, index) => {
    const roles = [index === 0 && "sets the score", entry.category === bestFit && "fits best here"];
    return createCategoryRow(entry, roles.filter(Boolean));
  });
  setChildren(
    getElement("reasons"),
    rows.toSorted((a, b) => b.open - a.open),
  );
}

function showDistance({ time_s: time, score, nearest_normal: normal }, file) {
  setText("moment", `Distance ${formatScore(score)} at ${formatFileTime(file, time)}`);
  setText("parts", `The nearest normal frame is ${normal.video} at ${formatTime(normal.time_s)}.`);
}

const hasThreshold = () => getSelectedResult().rule.threshold !== null;
let explainedTime = 0;

const loadExplanation = coalesceCalls(async () => {
  const { name, offset } = findFileAt(state.video, explainedTime + SEEK_OFFSET_S);
  const request = { bank: state.bank.name, video: name, at: Math.max(explainedTime - offset, 0) };
  const isReference = state.bank.method === "reference";
  const { classList } = getElement("explain-panel");
  classList.toggle("reference", isReference);
  // A camera without a reference has no explanation, and must not show that of another video.
  classList.toggle("unexplained", !state.bank.hasMargin && !(isReference && hasThreshold()));
  if (!state.bank.hasMargin && !isReference) return setText("explain-problem", NO_MARGIN_MESSAGE);
  try {
    const explanation = await get("explain", request);
    showEvent(explanation);
    (isReference ? showDistance : showScore)(explanation, files.get(explanation.video));
    setText("explain-problem", "");
  } catch (error) {
    setText("explain-problem", error.message);
  }
});

// During playback it stays on the last selected moment, so that it can be read.
subscribe(["tool", "video", "bank", "time", "playing"], (_, { fromPlayer, peakTime }) => {
  if (state.tool !== "explain" || (fromPlayer && state.playing)) return;
  explainedTime = peakTime ?? state.time;
  loadExplanation();
});

// Loads the selected video's curves at full resolution. See details.py.

import { findIndexAt } from "viewer/axis.js";
import { listCompanions, scaleLevels, unpackArray } from "viewer/data.js";
import { getElement, setText } from "viewer/dom.js";
import { state, subscribe, update } from "viewer/state.js";

const MISSING_DETAIL_MESSAGE =
  "Only an outline of the curve is shown, because its file in report/curves is missing. " +
  "Reload the page if there has been a newer run, or copy the whole report directory.";
const MAX_CACHED_FILES = 8;
const cachedFiles = new Map();
let baseCurves = null; // the `detail` and `companionScores` of the whole selected video
let requestedChunks = [];

/** Scripts are the only files that a page opened from disk may read. */
function loadFile(src) {
  if (!src) return JSON.parse(getElement("details").textContent);
  return new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src, onerror: reject });
    script.addEventListener("details", ({ detail }) => resolve(detail));
    script.onload = () => script.remove();
    document.head.append(script);
  });
}

/** Loads a video's detail or, if `chunk` is an index, that chunk. */
async function loadPackedDetail(bank, video, chunk) {
  if (bank.loadDetail) return bank.loadDetail(video.name, chunk);
  const { detail, chunks } = bank.results.get(video.name);
  const [file, position] = chunk === null ? detail : chunks[chunk];
  if (!cachedFiles.has(file)) cachedFiles.set(file, loadFile(file));
  const details = cachedFiles.get(file);
  if (cachedFiles.size > MAX_CACHED_FILES) cachedFiles.delete(cachedFiles.keys().next().value);
  return (await details)[position];
}

/** Resolves to one record for each of `chunks`, or to null if any cannot be loaded. */
function loadParts(bank, video, chunks) {
  return Promise.all(chunks.map((chunk) => loadPackedDetail(bank, video, chunk))).catch(() => {
    cachedFiles.clear();
    return null;
  });
}

function concatenateArrays(arrays) {
  const joined = new arrays[0].constructor(arrays.reduce((sum, { length }) => sum + length, 0));
  let offset = 0;
  for (const array of arrays) {
    joined.set(array, offset);
    offset += array.length;
  }
  return joined;
}

function unpackFloats(parts, key) {
  if (!parts[0][key]) return null;
  return concatenateArrays(parts.map((part) => unpackArray(part[key], Float32Array)));
}

async function loadCompanionScores(bank, video, chunks) {
  const entries = listCompanions(bank).map(async (companion) => {
    const parts = await loadParts(companion, video, chunks);
    return [companion.name, parts && unpackFloats(parts, "scores")];
  });
  return new Map(await Promise.all(entries));
}

function unpackMeasure(parts, key, low, high) {
  const curves = parts[0][key].map(([name], index) => {
    const levels = parts.map((part) => unpackArray(part[key][index][1], Uint16Array));
    return { name, values: scaleLevels(concatenateArrays(levels), (high - low) / 65535, low) };
  });
  return { curves, low, high };
}

function unpackStarts({ scores, start = 0, steps, fps }) {
  const frameCount = atob(scores).length / Float32Array.BYTES_PER_ELEMENT;
  const starts = new Float64Array(frameCount).map((_, frame) => start + frame / fps);
  if (steps) unpackArray(steps, Float32Array).forEach((s, i) => (starts[i + 1] = starts[i] + s));
  return starts;
}

/** `parts` are the records of consecutive chunks, or the one record of a whole video. */
function unpackDetail(parts, pauses) {
  const { start = 0, stride, offset = 0, top, fits, fitRange, overview } = parts[0];
  const starts = concatenateArrays(parts.map(unpackStarts));
  const sampleTimes = starts.filter((_, frame) => frame % stride === offset);
  // A sample covers the frames that are nearest to it, on its side of any pause.
  const sampleStarts = sampleTimes.map(
    (_, sample) => starts[Math.max(sample * stride + offset - Math.floor(stride / 2), 0)],
  );
  for (const [pauseStart] of pauses.filter(([pauseStart]) => pauseStart > start)) {
    const nextSample = findIndexAt(sampleTimes, pauseStart) + 1;
    if (nextSample < sampleStarts.length) sampleStarts[nextSample] = pauseStart;
  }
  return {
    starts,
    scores: unpackFloats(parts, "scores"),
    previous: unpackFloats(parts, "previous"),
    sampleTimes,
    sampleStarts,
    strength: unpackFloats(parts, "strength"),
    measures: {
      score: unpackMeasure(parts, "categories", 0, top),
      fit: fits && unpackMeasure(parts, "fits", ...fitRange),
    },
    overview,
  };
}

/** Passes the detail of `chunks`, and then the companions' scores, to `show` while `isCurrent`. */
async function loadCurves(chunks, show, isCurrent = () => true) {
  const { video, bank } = state;
  const isSelected = () => video === state.video && bank === state.bank && isCurrent();
  const parts = await loadParts(bank, video, chunks);
  if (!isSelected()) return;
  setText("no-detail", parts ? "" : MISSING_DETAIL_MESSAGE);
  if (!parts) return;
  const detail = unpackDetail(parts, video.pauses);
  show({ detail, companionScores: null });
  const companionScores = await loadCompanionScores(bank, video, chunks);
  if (companionScores.size && isSelected()) show({ detail, companionScores });
}

/** Shows the chunks in view, or the overview while they load and if there are too many. */
function showChunks() {
  if (!baseCurves?.detail.overview) return;
  const { chunkStarts, maxChunks } = baseCurves.detail.overview;
  const [first, last] = [state.view.start, state.view.end].map((t) => findIndexAt(chunkStarts, t));
  const chunks = Array.from({ length: last - first + 1 }, (_, index) => first + index);
  if (chunks.every((chunk) => requestedChunks.includes(chunk))) return;
  requestedChunks = chunks.length <= maxChunks ? chunks : [];
  update(baseCurves);
  if (requestedChunks.length) loadCurves(chunks, update, () => requestedChunks === chunks);
}

subscribe(["video", "bank"], () => {
  [baseCurves, requestedChunks] = [null, []];
  loadCurves([null], (curves) => {
    baseCurves = curves;
    if (!requestedChunks.length) update(curves);
    showChunks();
  });
});
subscribe(["view"], showChunks);

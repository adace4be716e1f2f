// The charts of the selected video, with its events, ground truth and readout.

import { findPause } from "viewer/axis.js";
import { formatMoment } from "viewer/clock.js";
import { listCurves } from "viewer/curves.js";
import { cloneTemplate, getElement, setChildren } from "viewer/dom.js";
import { buildAreaPath, buildBandsPath, buildLinePath, scaleToY } from "viewer/paths.js";
import { getSelectedResult, state, subscribe } from "viewer/state.js";

// More outlined gaps than this would hide the curves.
const MAX_OUTLINED_PAUSES = 50;
const HEADROOM = 1.25;
const timeline = getElement("timeline");
let curves = [];

function createChart({ name, points, previousPoints, minTop, level, format }) {
  const axis = state.view;
  const values = [...points, ...(previousPoints ?? [])].map(([, value]) => value);
  const bottom = Math.min(0, ...values);
  const top = bottom + HEADROOM * (Math.max(minTop, ...values) - bottom);
  const element = cloneTemplate("chart", {
    ".name": name,
    ".range": `${bottom ? format(bottom) : 0} to ${format(top)}`,
    ".level-label": level?.label ?? "",
  });
  const levelY = level && scaleToY(level.value, top, bottom);
  const { events, suppressed } = getSelectedResult();
  const listIntervals = (list) => list.map(({ start, end }) => [start, end]);
  const paths = {
    ".area": buildAreaPath(points, top, bottom),
    ".curve": buildLinePath(points, top, bottom),
    ".previous": previousPoints ? buildLinePath(previousPoints, top, bottom) : "",
    ".level": level ? `M0 ${levelY}H1` : "",
    ".event-bands": buildBandsPath(listIntervals(events), axis),
    ".suppressed-bands": buildBandsPath(listIntervals(state.showSuppressed ? suppressed : []), axis),
    ".pause-bands": buildBandsPath(axis.pauses, axis),
  };
  for (const [selector, path] of Object.entries(paths))
    element.querySelector(selector).setAttribute("d", path);
  element.dataset.name = name;
  element.classList.toggle("uncalibrated", Boolean(level?.isDefault));
  return element;
}

function drawCurves() {
  const { video, view } = state;
  curves = listCurves();
  setChildren(getElement("charts"), curves.map(createChart));
  setChildren(
    getElement("descriptions"),
    curves
      .filter(({ description }) => description)
      .map(({ name, description }) =>
        cloneTemplate("description", { strong: name, span: description }),
      ),
  );
  getElement("truth-bands").setAttribute("d", buildBandsPath(video.truth ?? [], view));
  for (const id of ["truth", "truth-key"]) getElement(id).toggleAttribute("hidden", !video.truth);
  getElement("previous-key").hidden = !curves.some((curve) => curve.previousPoints);
  getElement("suppressed-key").hidden = !(state.showSuppressed && getSelectedResult().suppressed.length);
  getElement("pause-key").hidden = !video.pauses.length;
  const isOutlined = video.isRecording && view.pauses.length <= MAX_OUTLINED_PAUSES;
  timeline.classList.toggle("outlined-pauses", isOutlined);
  timeline.setAttribute("aria-valuemax", video.duration);
}

function movePlayhead() {
  getElement("playhead").style.left = `${100 * state.view.toPosition(state.time)}%`;
  timeline.setAttribute("aria-valuenow", state.time.toFixed(1));
  timeline.setAttribute("aria-valuetext", formatMoment(state.video, state.time));
}

function updateReadout() {
  const time = state.hoverTime ?? state.time;
  const binSeconds = state.detail?.overview?.binSeconds;
  const remarks = binSeconds ? [`maxima of ${Math.round(binSeconds)} s`] : [];
  // The pointer on the strip may be at a time whose curves are not loaded.
  const isInView = state.view.start <= time && time <= state.view.end;
  const readings = isInView ? [...curves.flatMap((curve) => curve.read(time)), ...remarks] : [];
  const values = findPause(state.video, time) ? ["not recorded"] : readings;
  getElement("readout").textContent = [formatMoment(state.video, time), ...values].join(" · ");
}

subscribe(["view", "bank", "detail", "companionScores", "showSuppressed"], drawCurves);
subscribe(["view", "time"], movePlayhead);
subscribe(["video", "bank", "time", "hoverTime", "detail", "companionScores"], updateReadout);

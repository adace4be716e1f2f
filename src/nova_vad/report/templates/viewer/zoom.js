// Zooming in on a recording, and the strip that locates the displayed interval in all of it.

import { getAxis } from "viewer/axis.js";
import { getElement } from "viewer/dom.js";
import { buildBandsPath, scaleToY } from "viewer/paths.js";
import { getSelectedResult, MIN_ZOOM_S, state, subscribe, update } from "viewer/state.js";

const ZOOM_FACTOR = 4;
const MIN_BAR_HEIGHT = 0.2;

/** Zooms in for a `direction` of 1, and out for -1. */
export function zoomBy(direction) {
  update({ zoom: Math.round(state.view.recordedDuration / ZOOM_FACTOR ** direction) });
}

/** An event's bar has its relative height, so that the highest stand out among hundreds. */
function drawStrip() {
  if (!state.video.isRecording) return;
  const [axis, { events, rule, height: top }] = [getAxis(state.video), getSelectedResult()];
  const bottom = rule.threshold;
  const bars = events.map(({ start, end, height }) => {
    const y = top > bottom ? (1 - MIN_BAR_HEIGHT) * scaleToY(height, top, bottom) : 0;
    return `M${axis.toPosition(start)} ${y}V1H${axis.toPosition(end)}V${y}Z`;
  });
  getElement("strip-events").setAttribute("d", bars.join(""));
  getElement("strip-pauses").setAttribute("d", buildBandsPath(state.video.pauses, axis));
}

function drawWindow() {
  const { video, view, zoom } = state;
  const [left, right] = [view.start, view.end].map(getAxis(video).toPosition);
  Object.assign(getElement("strip-window").style, {
    left: `${50 * (left + right)}%`,
    width: `${100 * (right - left)}%`,
  });
  getElement("zoom-in").disabled = view.recordedDuration < MIN_ZOOM_S + 1;
  getElement("zoom-out").disabled = getElement("zoom-all").disabled = !zoom;
}

subscribe(["video", "bank"], drawStrip);
subscribe(["view"], drawWindow);
getElement("zoom-in").addEventListener("click", () => zoomBy(1));
getElement("zoom-out").addEventListener("click", () => zoomBy(-1));
getElement("zoom-all").addEventListener("click", () => update({ zoom: 0 }));

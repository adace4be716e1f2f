// Seeking on the curves by mouse, touch or keyboard.

import { findPause, getAxis } from "viewer/axis.js";
import { getElement, clamp, isModified } from "viewer/dom.js";
import { playAdjacentEvent } from "viewer/events.js";
import { SEEK_OFFSET_S, state, update } from "viewer/state.js";
import { zoomBy } from "viewer/zoom.js";

const KEY_STEPS_S = {
  ArrowLeft: -1,
  ArrowRight: 1,
  ArrowDown: -1,
  ArrowUp: 1,
  PageDown: -10,
  PageUp: 10,
  Home: -Infinity,
  End: Infinity,
};
const RECORDING_KEY_ACTIONS = {
  "+": () => zoomBy(1),
  "=": () => zoomBy(1), // the same key without Shift
  "-": () => zoomBy(-1),
  0: () => update({ zoom: 0 }),
  n: () => playAdjacentEvent(1),
  p: () => playAdjacentEvent(-1),
};
const SHIFT_STEP_FACTOR = 60;
const DRAG_THRESHOLD_PIXELS = 10;

function getPointerTime({ clientX, currentTarget }) {
  const { left, width } = currentTarget.getBoundingClientRect();
  const axis = currentTarget === getElement("strip") ? getAxis(state.video) : state.view;
  return clamp(axis.toTime((clientX - left) / width), axis.start, axis.end);
}

/** A step that ends in a pause continues to the nearest frame in its direction. */
function stepBy(seconds) {
  let time = clamp(state.time + seconds, 0, state.video.duration);
  const [pauseStart, pauseEnd] = findPause(state.video, time) ?? [];
  if (pauseEnd)
    time = seconds < 0 && pauseStart ? pauseStart - SEEK_OFFSET_S : pauseEnd + SEEK_OFFSET_S;
  update({ time, hoverTime: null });
}

/** A touch may start a scroll, so it seeks only on a tap or a horizontal drag. */
function enableSeeking(element) {
  let pointerDown = null;
  let dragging = false;
  const seek = (event) => update({ time: getPointerTime(event), hoverTime: null });
  const getDistances = (event) => [event.x - pointerDown.x, event.y - pointerDown.y].map(Math.abs);
  element.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    element.setPointerCapture(event.pointerId);
    [pointerDown, dragging] = [event, event.pointerType === "mouse"];
    if (dragging) seek(event);
  });
  element.addEventListener("pointermove", (event) => {
    if (!pointerDown) return update({ hoverTime: getPointerTime(event) });
    const [deltaX, deltaY] = getDistances(event);
    dragging ||= deltaX > DRAG_THRESHOLD_PIXELS && deltaX > 2 * deltaY;
    if (dragging) seek(event);
  });
  element.addEventListener("pointerup", (event) => {
    if (pointerDown && !dragging && Math.hypot(...getDistances(event)) < DRAG_THRESHOLD_PIXELS)
      seek(event);
  });
  element.addEventListener("lostpointercapture", () => (pointerDown = null));
  element.addEventListener("pointerleave", () => update({ hoverTime: null }));
}

for (const id of ["timeline", "lanes", "strip"]) enableSeeking(getElement(id));
getElement("timeline").addEventListener("keydown", (event) => {
  if (isModified(event)) return;
  const { isRecording } = state.video;
  const factor = isRecording && event.shiftKey ? SHIFT_STEP_FACTOR : 1;
  if (event.key in KEY_STEPS_S) stepBy(factor * KEY_STEPS_S[event.key]);
  else if (isRecording && event.key in RECORDING_KEY_ACTIONS) RECORDING_KEY_ACTIONS[event.key]();
  else if (event.key === " ") update({ playing: !state.playing });
  else return;
  event.preventDefault();
});

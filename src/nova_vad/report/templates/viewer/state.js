// The one source of state. Controls call `update`, and views follow it through `subscribe`.

import { buildView, getAxis } from "viewer/axis.js";
import { banks, files, unpackBank } from "viewer/data.js";
import { clamp } from "viewer/dom.js";
import { findFileAt } from "viewer/files.js";

// Times are rounded, and a browser shows the previous frame for a time just before a frame's.
export const SEEK_OFFSET_S = 0.001;
export const MIN_ZOOM_S = 10;

export const state = {
  bank: null,
  video: null,
  time: 0,
  file: null, // the file that shows `time`; derived
  zoom: 0, // the seconds of a recording that the curves show, or 0 for all
  view: null, // the axis of those seconds, which follows `time`; derived
  playing: false,
  filter: "",
  onlyEvents: false,
  showSuppressed: false, // whether the events that feedback suppresses are shown
  isDrawing: false, // whether dragging on the video draws a rectangle
  section: "", // the id of the part of the page that the URL links to
  hoverTime: null, // the time under the pointer
  detail: null, // the selected video's curves at full resolution, once they have loaded
  companionScores: null, // the frame scores of `listCompanions` by name, once they have loaded
  unknown: "", // the message for a video or bank in the URL that this run lacks
};

const subscribers = [];
const pending = [];

/** Calls `listener(changedKeys, options)` after each update that changes one of `keys`. */
export function subscribe(keys, listener) {
  subscribers.push({ keys, listener });
}

/** `options` is passed on to the listeners. With `{step: true}`, Back undoes the update. */
export function update(changes, options = {}) {
  // A listener's update is queued, so that all listeners see every state in order.
  if (pending.push([changes, options]) > 1) return;
  try {
    for (const entry of pending) applyChanges(...entry);
  } finally {
    pending.length = 0;
  }
}

function derivePosition({ video, time: requestedTime, zoom: requestedZoom, view }) {
  const time = clamp(requestedTime, 0, video.duration);
  const seconds = Math.max(requestedZoom, MIN_ZOOM_S);
  const isZoomed = video.isRecording && requestedZoom && seconds < getAxis(video).recordedDuration;
  const zoom = isZoomed ? seconds : 0;
  const isViewValid =
    video === state.video && zoom === state.zoom && view.start <= time && time <= view.end;
  const file = findFileAt(video, time);
  return { time, file, zoom, view: isViewValid ? view : buildView(video, time, zoom) };
}

function applyChanges(changes, options) {
  const isNew = (key) => key in changes && changes[key] !== state[key];
  const next = {
    ...(isNew("video") && { time: 0, playing: false, hoverTime: null, zoom: 0 }),
    ...((isNew("video") || isNew("bank")) && { detail: null, companionScores: null }),
    ...changes,
  };
  if ("time" in next || "zoom" in next) Object.assign(next, derivePosition({ ...state, ...next }));
  const changed = Object.keys(next).filter((key) => next[key] !== state[key]);
  Object.assign(state, next);
  for (const { keys, listener } of subscribers) {
    if (keys.some((key) => changed.includes(key))) listener(changed, options);
  }
}

/** The selected bank's peak, events and moments in the selected video. */
export const getSelectedResult = () => state.bank.results.get(state.video.name);

/** The selected video's events, and its suppressed ones on request, in order of time. */
export function listShownEvents() {
  const { events, suppressed } = getSelectedResult();
  if (!state.showSuppressed) return events;
  return [...events, ...suppressed].sort((a, b) => a.start - b.start);
}

/** Shows the frame that starts `time` seconds into a file, as a step that Back undoes. */
export function jumpTo(fileName, time = 0, playing = false) {
  const { video, offset } = files.get(fileName);
  const start = offset + time;
  update({ video, time: start && start + SEEK_OFFSET_S, playing, unknown: "" }, { step: true });
}

/**
 * Replaces a bank's results with what `build_bank_data` in viewer_data.py returns.
 * `loadDetail(videoName, chunk)` resolves to a record of `DetailPacker` in details.py.
 */
export function replaceBank(packed, loadDetail) {
  const bank = { ...unpackBank(packed), loadDetail };
  banks.set(bank.name, bank);
  if (state.bank?.name === bank.name) update({ bank });
}

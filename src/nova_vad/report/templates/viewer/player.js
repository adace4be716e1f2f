// Synchronizes the video elements and the state.
//
// A recording uses two. The hidden one loads another file and seeks to its frame, and only then do
// they swap, so the image is never blank. The visible one always has the id `player`.

import { findPause } from "viewer/axis.js";
import { getElement, setText } from "viewer/dom.js";
import { LOAD_ERROR_MESSAGE, VideoLoader } from "viewer/media.js";
import { SEEK_OFFSET_S, state, subscribe, update } from "viewer/state.js";

// Not earlier, since browsers suspend the decoder of an element that stays idle.
const PRELOAD_LEAD_S = 8;
const SAME_TIME_TOLERANCE_S = 1e-4;
const DOWNLOAD_MESSAGE =
  "Loading the whole video, since this web server cannot send parts of a file…";
let [active, standby] = ["player", "standby"].map(
  (id) => new VideoLoader(getElement(id), showDownload),
);
let isReady = false; // whether the active element holds `state.file`
let requestCount = 0;
let animationFrame;

/** Shows `text` instead of the video, or the video again if there is none. */
function showProblem(text) {
  setText("problem", text);
  active.element.hidden = Boolean(text);
}

function showDownload(file) {
  if (file === active.file && file === state.file) showProblem(DOWNLOAD_MESSAGE);
}

function setStatus(status) {
  isReady = status === "ready";
  getElement("screen").setAttribute("aria-busy", status === "loading");
}

function rejectFile(problem) {
  setStatus("failed");
  showProblem(problem);
  update({ playing: false });
}

function seek({ element, file }, time) {
  const fileTime = Math.max(time - file.offset, 0);
  if (Math.abs(element.currentTime - fileTime) > SAME_TIME_TOLERANCE_S)
    element.currentTime = fileTime;
}

function swapElements() {
  const { muted, volume, playbackRate } = active.element;
  [active, standby] = [standby, active];
  Object.assign(standby.element, { id: "standby", inert: true, hidden: false });
  Object.assign(active.element, { id: "player", inert: false, muted, volume, playbackRate });
}

async function showFile(changed) {
  const [{ file, video }, request] = [state, ++requestCount];
  setStatus("loading");
  active.element.pause();
  if (changed.includes("video")) {
    standby.unload();
    standby.element.controls = active.element.controls = !video.isRecording;
  }
  const loader = changed.includes("video") || active.file === file ? active : standby;
  const { problem, warning } = await loader.load(file);
  if (request !== requestCount) return;
  if (loader === standby && !problem) {
    seek(loader, state.time);
    if (loader.element.seeking) await loader.waitFor("seeked");
    if (request !== requestCount) return;
  }
  setText("no-seeking", warning);
  if (problem || loader.element.error) return rejectFile(problem ?? LOAD_ERROR_MESSAGE);
  if (loader === standby) swapElements();
  showProblem(null);
  setStatus("ready");
  seek(active, state.time);
  playOrPause();
}

async function preloadNextFile() {
  const [{ next }, { currentTime, duration, playbackRate }] = [state.file, active.element];
  const isNearEnd = duration - currentTime < PRELOAD_LEAD_S * Math.max(playbackRate, 1);
  if (!next || !isNearEnd || standby.file === next) return;
  const { problem } = await standby.load(next);
  if (!problem && state.file !== next) seek(standby, next.start + SEEK_OFFSET_S);
}

const hasEnded = () => active.element.ended && !active.element.seeking;

/** Continues with the next file if the current one has nothing to show from `time` on. */
function advanceAtFileEnd(time) {
  const { next } = state.file;
  if (!next) return false;
  const resumeTime = findPause(state.video, time)?.[1] ?? time;
  if (!hasEnded() && resumeTime + SEEK_OFFSET_S < next.start) return false;
  update({ time: next.start + SEEK_OFFSET_S }, { fromPlayer: true });
  return true;
}

function playOrPause() {
  if (!isReady) return;
  if (!state.playing) return active.element.pause();
  // `play` restarts an element that has ended, but only the last file may restart its recording.
  if (advanceAtFileEnd(state.time)) return;
  if (hasEnded() && state.file.start > 0) return update({ time: 0 });
  // Selecting another video rejects the promise, and the error event reports real failures.
  active.element.play().catch(() => {});
}

function publishTime() {
  if (!isReady) return;
  const [{ currentTime, duration, paused }, { offset, start }] = [active.element, active.file];
  const time = Math.max(currentTime + offset, start);
  if (state.playing && advanceAtFileEnd(time)) return;
  const requestedTime = Math.min(state.time - offset, duration);
  if (paused && Math.abs(currentTime - requestedTime) < SEEK_OFFSET_S) return;
  const pause = findPause(state.video, time);
  if (pause && !paused) update({ time: pause[1] + SEEK_OFFSET_S });
  else update({ time }, { fromPlayer: true });
  if (isReady && !paused) preloadNextFile();
}

function trackPlayback() {
  cancelAnimationFrame(animationFrame);
  publishTime();
  if (!active.element.paused) animationFrame = requestAnimationFrame(trackPlayback);
}

function publishPlaying() {
  publishTime();
  if (isReady) update({ playing: !active.element.paused });
}

subscribe(["file"], showFile);
subscribe(["time"], (_, { fromPlayer }) => isReady && !fromPlayer && seek(active, state.time));
subscribe(["playing"], playOrPause);

for (const loader of [active, standby]) {
  const listeners = [
    ["error", () => isReady && rejectFile(LOAD_ERROR_MESSAGE)],
    ["timeupdate", publishTime],
    ["play", publishPlaying],
    ["play", trackPlayback],
    ["pause", publishPlaying],
  ];
  for (const [type, listener] of listeners)
    loader.element.addEventListener(type, () => loader === active && listener());
}

// Thumbnails come from seeking a hidden video, so that new events need no new files.

import { getElement } from "viewer/dom.js";
import { findFileAt } from "viewer/files.js";
import { VideoLoader } from "viewer/media.js";
import { state, subscribe } from "viewer/state.js";

const video = Object.assign(document.createElement("video"), {
  muted: true,
  playsInline: true,
  preload: "auto",
});
const loader = new VideoLoader(video);
const FRAME_TIMEOUT_MS = 700;
let thumbnails = new Map();
const queue = new Set(); // the canvases in view that have yet to be drawn
let target = null; // the canvas that is being drawn, with its `time` in the loaded file
let timer;

const observer = new IntersectionObserver(
  (entries) => {
    for (const { target: canvas, isIntersecting } of entries) {
      if (isIntersecting && thumbnails.has(canvas)) queue.add(canvas);
      else queue.delete(canvas);
    }
    if (!target) seekNextThumbnail();
  },
  { root: getElement("events"), rootMargin: "400px" },
);

/** Maps each canvas to the `time` and `motionWindow` that it shows once it scrolls into view. */
export function showThumbnails(thumbnailsByCanvas) {
  observer.disconnect();
  clearTimeout(timer);
  queue.clear();
  [thumbnails, target] = [thumbnailsByCanvas, null];
  for (const canvas of thumbnails.keys()) observer.observe(canvas);
}

async function seekNextThumbnail() {
  clearTimeout(timer);
  const [canvas] = queue;
  target = null;
  if (!canvas) return;
  queue.delete(canvas);
  observer.unobserve(canvas);
  const { time, motionWindow } = thumbnails.get(canvas);
  const file = findFileAt(state.video, time);
  const request = (target = { canvas, time: time - file.offset, motionWindow });
  const { problem } = await loader.load(file);
  if (request !== target) return;
  if (problem || video.error) return seekNextThumbnail();
  video.currentTime = request.time;
  video.requestVideoFrameCallback?.(function checkFrame(_, { mediaTime }) {
    if (request !== target) return;
    if (Math.abs(mediaTime - request.time) < 0.01) drawThumbnail();
    else video.requestVideoFrameCallback(checkFrame);
  });
}

/** `box` is the frame's rectangle on the canvas. */
function drawMotionWindow(canvas, motionWindow, box) {
  const [x, y, width, height] = motionWindow.map(
    (value, index) => (value * box[2 + (index % 2)]) / state.video.frameSize[index % 2],
  );
  const strokeStyle = getComputedStyle(canvas).getPropertyValue("--motion");
  const context = Object.assign(canvas.getContext("2d"), { strokeStyle, lineWidth: 4 });
  context.strokeRect(box[0] + x, box[1] + y, width, height);
}

function drawThumbnail() {
  if (!target) return;
  const { canvas, time, motionWindow } = target;
  // A non-seekable video stays at its start; draw nothing instead of the wrong frame.
  if (Math.abs(video.currentTime - time) < 0.5) {
    const scale = Math.min(canvas.width / video.videoWidth, canvas.height / video.videoHeight);
    const [width, height] = [video.videoWidth * scale, video.videoHeight * scale];
    const box = [(canvas.width - width) / 2, (canvas.height - height) / 2, width, height];
    canvas.getContext("2d").drawImage(video, ...box);
    if (motionWindow && state.video.frameSize) drawMotionWindow(canvas, motionWindow, box);
    canvas.classList.add("drawn");
  }
  seekNextThumbnail();
}

// At `seeked` the previous frame may still be presented. The timeout covers missed frame callbacks.
video.addEventListener("seeked", () => {
  clearTimeout(timer);
  if (!video.seeking) timer = setTimeout(drawThumbnail, FRAME_TIMEOUT_MS);
});
video.addEventListener("error", () => target && seekNextThumbnail());
subscribe(["video"], () => loader.unload());

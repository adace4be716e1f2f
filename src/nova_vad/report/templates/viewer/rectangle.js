// Drawing a rectangle on the video, to copy it as an option of `nova-vad detect` or `watch`.

import { videos } from "viewer/data.js";
import { clamp, getElement, setChildren, setText } from "viewer/dom.js";
import { buildRectanglePath } from "viewer/regions.js";
import { state, subscribe, update } from "viewer/state.js";

const [overlay, field, kind, scope, option] = [
  "overlay",
  "rectangle",
  "rectangle-kind",
  "rectangle-scope",
  "rectangle-option",
].map(getElement);
let startPoint = null;

const quoteForShell = (text) =>
  /^[\w,./=:@+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

/** Returns the field's rectangle, or null unless it is one that fits the frame. */
function parseRectangle() {
  if (!/^\d+(,\d+){3}$/.test(field.value.replaceAll(" ", ""))) return null;
  const [x, y, width, height] = field.value.split(",").map(Number);
  const [frameWidth, frameHeight] = state.video.frameSize;
  const isValid = width && height && x + width <= frameWidth && y + height <= frameHeight;
  return isValid ? [x, y, width, height] : null;
}

function showRectangle() {
  const rectangle = state.isDrawing ? parseRectangle() : null;
  const { frameSize = [] } = state.video;
  const value = `${scope.value && `${scope.value}=`}${rectangle}`;
  getElement("drawn-rectangle").setAttribute("d", buildRectanglePath(rectangle));
  option.value = rectangle ? `--${kind.value} ${quoteForShell(value)}` : "";
  option.placeholder = `Drag on the video (${frameSize.join(" × ")} pixels)`;
  getElement("copy-option").disabled = !rectangle;
  setText("copy-option", "Copy");
}

/** The value of each option is the CAMERA of `CAMERA=X,Y,W,H`. */
function listScopes({ name, regionCamera, isRecording }) {
  return [
    regionCamera && new Option(`for the camera ${regionCamera}`, regionCamera),
    !isRecording && videos.length > 1 && new Option("for this video", name),
    new Option("for all videos", ""),
  ].filter(Boolean);
}

function getFramePoint({ clientX, clientY }) {
  const matrix = getElement("frame").getScreenCTM().inverse();
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(matrix);
  return [x, y].map((value, axis) => clamp(Math.round(value), 0, state.video.frameSize[axis]));
}

overlay.addEventListener("pointerdown", (event) => {
  if (event.button) return;
  overlay.setPointerCapture(event.pointerId);
  startPoint = getFramePoint(event);
});
overlay.addEventListener("pointermove", (event) => {
  if (!startPoint) return;
  const point = getFramePoint(event);
  const corner = point.map((value, axis) => Math.min(value, startPoint[axis]));
  const size = point.map((value, axis) => Math.abs(value - startPoint[axis]));
  field.value = [...corner, ...size].join(",");
  showRectangle();
});
overlay.addEventListener("lostpointercapture", () => (startPoint = null));
overlay.addEventListener("click", (event) => event.stopPropagation()); // it would toggle playback

subscribe(["video"], () => {
  field.value = "";
  setChildren(scope, listScopes(state.video));
  getElement("draw").hidden = !state.video.frameSize;
  update({ isDrawing: false });
});
subscribe(["isDrawing"], () => {
  getElement("draw").setAttribute("aria-pressed", state.isDrawing);
  getElement("rectangle-form").hidden = !state.isDrawing;
  overlay.classList.toggle("drawing", state.isDrawing);
  showRectangle();
});

getElement("draw").addEventListener("click", () => update({ isDrawing: !state.isDrawing }));
for (const control of [field, kind, scope]) control.addEventListener("input", showRectangle);
getElement("copy-option").addEventListener("click", async () => {
  option.select();
  try {
    await navigator.clipboard.writeText(option.value);
    setText("copy-option", "Copied");
  } catch {
    setText("copy-option", "Press Ctrl+C"); // a page served over plain HTTP has no clipboard
  }
});

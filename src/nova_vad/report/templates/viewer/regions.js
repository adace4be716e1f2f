// The crop, the masks and the current event's motion window, drawn over the video.
//
// A rectangle is [x, y, width, height] in pixels of the upright source frame, whose size is the
// video's `frameSize`. A preview may have another size and aspect ratio.

import { getElement } from "viewer/dom.js";
import { listShownEvents, state, subscribe } from "viewer/state.js";

const [screen, overlay] = ["screen", "overlay"].map(getElement);

export const buildRectanglePath = (rectangle) =>
  rectangle ? `M${rectangle[0]} ${rectangle[1]}h${rectangle[2]}v${rectangle[3]}H${rectangle[0]}Z` : "";

/** The default `preserveAspectRatio` letterboxes the overlay as the browser does the video. */
function fitOverlay() {
  const [{ videoWidth, videoHeight }, { frameSize }] = [getElement("player"), state.video];
  const isKnown = Boolean(videoWidth && frameSize);
  overlay.toggleAttribute("hidden", !isKnown);
  if (!isKnown) return;
  overlay.setAttribute("viewBox", `0 0 ${videoWidth} ${videoHeight}`);
  const scale = `scale(${videoWidth / frameSize[0]} ${videoHeight / frameSize[1]})`;
  getElement("frame").setAttribute("transform", scale);
}

function drawRegion() {
  const { crop, masks = [], frameSize = [0, 0] } = state.video;
  const paths = {
    crop: buildRectanglePath(crop),
    "outside-crop": crop ? [[0, 0, ...frameSize], crop].map(buildRectanglePath).join("") : "",
    masks: masks.map(buildRectanglePath).join(""),
  };
  for (const [id, path] of Object.entries(paths)) getElement(id).setAttribute("d", path);
  getElement("crop-key").hidden = !crop;
  getElement("crop-key").title = `Only ${crop} is scored`;
  getElement("mask-key").hidden = !masks.length;
  getElement("mask-key").title = `Not scored: ${masks.join("; ")}`;
}

function drawMotionWindow() {
  const events = listShownEvents();
  const event = events.find(({ start, end }) => start <= state.time && state.time < end);
  getElement("motion-window").setAttribute("d", buildRectanglePath(event?.motionWindow));
  getElement("motion-key").hidden = !events.some(({ motionWindow }) => motionWindow);
}

subscribe(["video"], () => (fitOverlay(), drawRegion()));
subscribe(["video", "bank", "time", "showSuppressed"], drawMotionWindow);
// player.js sets this attribute whenever it has loaded a file or swapped its elements.
new MutationObserver(fitOverlay).observe(screen, { attributeFilter: ["aria-busy"] });

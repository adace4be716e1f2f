// The cards of the selected video's events.

import { formatAddress } from "viewer/address.js";
import { getAxis } from "viewer/axis.js";
import { formatInterval, formatShortMoment } from "viewer/clock.js";
import { normalFrameUrls } from "viewer/data.js";
import {
  addLineBreaks,
  getElement,
  setChildren,
  cloneTemplate,
  isModified,
  scrollToItem,
  createSpan,
  setText,
} from "viewer/dom.js";
import { findFileAt } from "viewer/files.js";
import {
  getSelectedResult,
  listShownEvents,
  SEEK_OFFSET_S,
  state,
  subscribe,
  update,
} from "viewer/state.js";
import { formatCount, getHeightName, formatHeight, formatScore, formatTime } from "viewer/text.js";
import { showThumbnails } from "viewer/thumbnails.js";

const PEAK_LEAD_S = 1;
// Playing an event zooms in on it if it is narrower than this share of a recording's curves.
const MIN_EVENT_WIDTH = 0.01;
const MIN_EVENT_ZOOM_S = 120;
const EVENT_ZOOM_FACTOR = 10;
const SUPPRESSION_TEXTS = {
  dismissed: "Dismissed as normal",
  similar: "Suppressed: similar to a dismissed event",
};
const [list, order, showSuppressed] = ["events", "event-order", "show-suppressed"].map(getElement);
let cards = [];
let currentCard;
let createAction = () => null;

/** `create(event)` returns an element for the card of each event, or null. */
export function setCardAction(create) {
  createAction = create;
  listEvents(["bank"]);
  markCurrentCard();
}

function playFrom(time, { start, end }, options) {
  const isNarrow = end - start < MIN_EVENT_WIDTH * state.view.recordedDuration;
  const eventZoom = Math.max(MIN_EVENT_ZOOM_S, Math.round(EVENT_ZOOM_FACTOR * (end - start)));
  const zoom = isNarrow ? Math.min(eventZoom, state.zoom || Infinity) : state.zoom;
  update({ time: time + SEEK_OFFSET_S, playing: true, zoom }, options);
  getElement("screen").scrollIntoView({ block: "nearest" });
}

/** Is early, since a peak may be the last frame. */
function getLeadInTime({ peakTime }) {
  const { segments } = getAxis(state.video);
  const [segmentStart] = segments.findLast(([start]) => start <= peakTime + SEEK_OFFSET_S) ?? [0];
  const lead = getElement("player").hidden ? 0 : PEAK_LEAD_S;
  return Math.max(peakTime - lead, segmentStart);
}

/** Listeners get the option `peakTime`. */
const playPeak = (event) => playFrom(getLeadInTime(event), event, { peakTime: event.peakTime });

/** Plays the next event in time for a `direction` of 1, and the previous one for -1. */
export function playAdjacentEvent(direction) {
  const events = cards.map(({ event }) => event).sort((a, b) => a.start - b.start);
  const isAhead = (event) => event.start > state.time && getLeadInTime(event) > state.time;
  const event =
    direction > 0 ? events.find(isAhead) : events.findLast(({ end }) => end <= state.time);
  if (event) playPeak(event);
}

function showNormalFrame(element, { video, time, key }) {
  const image = element.querySelector("img");
  element.querySelector(".normal-frame").hidden = false;
  element.querySelector(".normal-source").append(...addLineBreaks(`${video} at ${formatTime(time)}`));
  image.hidden = !normalFrameUrls.has(key);
  if (!image.hidden) image.src = normalFrameUrls.get(key);
}

function makeCard(event, isMoment) {
  const { video, bank } = state;
  const interval = formatInterval(video, event.start, event.end, " – ");
  const file = findFileAt(video, event.start + SEEK_OFFSET_S);
  const element = cloneTemplate("event-row", {
    ".category": event.category,
    ".height": formatHeight(bank, event.height),
    ".when": `${interval}\npeak at ${formatShortMoment(video, event.peakTime)}`,
    ".frames": `frames ${event.first}–${event.last}`,
    ".runners-up": event.runnersUp.length ? `or ${event.runnersUp.join(", ")}` : "",
    ".suppression": SUPPRESSION_TEXTS[event.suppression] ?? "",
    ".score-category": event.scoreCategory
      ? `${event.scoreCategory} sets its peak score, ${formatScore(event.score)}.`
      : "",
  });
  if (video.isRecording)
    element.querySelector(".file").append(...addLineBreaks(file.name + file.suffix));
  element.querySelector(".sentences").append(...event.sentences.map(createSpan));
  if (!event.sentences.length)
    element.querySelector(".naming").textContent = "No category of the bank fits.";
  if (event.normalFrame) showNormalFrame(element, event.normalFrame);
  element.classList.toggle("suppressed", Boolean(event.suppression));
  const action = !isMoment && createAction(event);
  if (action) element.querySelector(".action").append(action);
  element.querySelector("button").addEventListener("click", () => playPeak(event));
  const link = element.querySelector("a");
  link.href = formatAddress({ video, bank, time: event.start + SEEK_OFFSET_S });
  link.addEventListener("click", (click) => {
    if (isModified(click)) return;
    click.preventDefault();
    playFrom(event.start, event);
  });
  return { event, element };
}

function listEvents(changed) {
  const { events: activeEvents, moments, suppressed } = getSelectedResult();
  const events = listShownEvents();
  const showsMoments = !events.length && moments.length > 0;
  getElement("events-title").textContent = activeEvents.length
    ? formatCount(activeEvents.length, "event")
    : `No event${showsMoments ? ". Highest moments:" : ""}`;
  showSuppressed.parentElement.hidden = !suppressed.length;
  setText("suppressed-count", `Show ${suppressed.length} suppressed`);
  getElement("events-height").textContent = getHeightName(state.bank);
  list.classList.toggle("alarm", events.length > 0);
  order.hidden = !state.video.isRecording || events.length < 2;
  const isByHeight = !order.hidden && order.value === "height";
  const sortedEvents = isByHeight ? events.toSorted((a, b) => b.height - a.height) : events;
  cards = (showsMoments ? moments : sortedEvents).map((event) => makeCard(event, showsMoments));
  setChildren(
    list,
    cards.map((card) => card.element),
  );
  if (!changed.includes("bank") || changed.includes("video")) list.scrollTop = 0;
  const thumbnails = cards.map(({ element, event: { peakTime, motionWindow } }) => [
    element.querySelector("canvas"),
    { time: peakTime + SEEK_OFFSET_S, motionWindow },
  ]);
  showThumbnails(new Map(thumbnails));
}

function markCurrentCard() {
  const card = cards.find(({ event }) => event.start <= state.time && state.time < event.end);
  if (card === currentCard) return;
  currentCard?.element.classList.remove("playing");
  currentCard = card;
  if (!card) return;
  card.element.classList.add("playing");
  scrollToItem(list, card.element);
}

subscribe(["video", "bank", "showSuppressed"], listEvents);
subscribe(["video", "bank", "showSuppressed", "time"], markCurrentCard);
showSuppressed.addEventListener("change", () => update({ showSuppressed: showSuppressed.checked }));
order.addEventListener("change", () => listEvents([]));

// The labels of the time axis: elapsed time, or a recording's time of day.

import { hasClock, hasTickContext, iterateClockTicks } from "viewer/clock.js";
import { createSpan, getElement, setChildren } from "viewer/dom.js";
import { state, subscribe } from "viewer/state.js";
import { formatTime } from "viewer/text.js";

const TICK_STEPS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800];
// These divide a day.
const CLOCK_STEPS_S = [...TICK_STEPS_S, ...[1, 2, 3, 4, 6, 12, 24].map((hours) => 3600 * hours)];
const MAX_TICKS = 6;
const LABEL_CHARACTER_PIXELS = 9;
const CONTEXT_CHARACTER_PIXELS = 8;
const container = getElement("ticks");

/** Yields the start of each recorded segment, and the multiples of `step` within it. */
function* iterateElapsedTicks(segments, step) {
  const createTick = (time) => ({ time, label: formatTime(time, 0), context: [] });
  for (const [start, end] of segments) {
    yield createTick(start);
    for (let time = (Math.floor(start / step) + 1) * step; time < end; time += step)
      yield createTick(time);
  }
}

function iterateTicks({ video, view: { recordedDuration, segments } }) {
  const steps = hasClock(video) ? CLOCK_STEPS_S : TICK_STEPS_S;
  const step =
    steps.find((candidate) => recordedDuration / candidate <= MAX_TICKS) ??
    3600 * Math.ceil(recordedDuration / MAX_TICKS / 3600);
  if (hasClock(video)) return iterateClockTicks(video, segments, step);
  return iterateElapsedTicks(segments, step);
}

function drawTicks() {
  const [ticks, width] = [[], container.clientWidth];
  let [freePosition, previousContext] = [0, []];
  for (const { time, label, context } of iterateTicks(state)) {
    const position = state.view.toPosition(time);
    const newContext = context.filter((part, i) => part && part !== previousContext[i]).join(" ");
    const pixels = Math.max(
      LABEL_CHARACTER_PIXELS * label.length,
      CONTEXT_CHARACTER_PIXELS * newContext.length,
    );
    if (position < freePosition || position + pixels / width > 1) continue;
    [freePosition, previousContext] = [position + pixels / width, context];
    ticks.push(createSpan(`${label}\n${newContext}`.trim()));
    ticks.at(-1).style.left = `${100 * position}%`;
  }
  container.classList.toggle("two-lines", hasTickContext(state.video));
  setChildren(container, ticks);
}

addEventListener("resize", drawTicks);
subscribe(["view"], drawTicks);

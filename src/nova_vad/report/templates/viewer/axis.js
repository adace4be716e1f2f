// The time axis of a video, from position 0 to 1. Pauses in the recording are collapsed on it.

import { clamp } from "viewer/dom.js";

// The maximum widths of one pause and of all pauses, relative to the recorded time.
const MAX_PAUSE_WIDTH = 0.025;
const MAX_TOTAL_PAUSE_WIDTH = 0.15;
const axes = new WeakMap();

/** Returns the index of the last of the ascending `starts` that is not after `time`. */
export function findIndexAt(starts, time) {
  let [low, high] = [0, starts.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (starts[middle] <= time + 1e-4) low = middle;
    else high = middle - 1;
  }
  return low;
}

export const findPause = (video, time) =>
  video.pauses.find(([start, end]) => start <= time && time < end);

/** Maps `value` piecewise linearly from the knots `inputs` to the knots `outputs`. */
function interpolate(value, inputs, outputs) {
  const index = Math.min(findIndexAt(inputs, value), inputs.length - 2);
  const fraction = (value - inputs[index]) / (inputs[index + 1] - inputs[index] || 1);
  return outputs[index] + clamp(fraction, 0, 1) * (outputs[index + 1] - outputs[index]);
}

/** Builds the axis of the times from `start` to `end`. */
function buildAxis(video, start, end) {
  const pauses = video.pauses
    .filter(([pauseStart, pauseEnd]) => pauseEnd > start && pauseStart < end)
    .map((pause) => pause.map((time) => clamp(time, start, end)));
  // Intervals with an even index are recorded, and the others are pauses.
  const times = [start, ...pauses.flat(), end];
  const recordedDuration = pauses.reduce((sum, [from, to]) => sum - (to - from), end - start);
  const pauseWidth =
    recordedDuration * Math.min(MAX_PAUSE_WIDTH, MAX_TOTAL_PAUSE_WIDTH / pauses.length);
  const [offsets, recordedTimes, segments] = [[0], [0], []];
  for (let index = 0; index < times.length - 1; index++) {
    const length = times[index + 1] - times[index];
    offsets.push(offsets[index] + (index % 2 ? Math.min(length, pauseWidth) : length));
    recordedTimes.push(recordedTimes[index] + (index % 2 ? 0 : length));
    if (index % 2 === 0 && length > 0) segments.push(times.slice(index, index + 2));
  }
  const positions = offsets.map((offset) => offset / offsets.at(-1));
  return {
    start,
    end,
    pauses,
    recordedDuration,
    segments,
    toPosition: (time) => interpolate(time, times, positions),
    toTime: (position) => interpolate(position, positions, times),
    toRecordedTime: (time) => interpolate(time, times, recordedTimes),
    fromRecordedTime: (recordedTime) => interpolate(recordedTime, recordedTimes, times),
  };
}

/** Returns the axis of the whole video. */
export function getAxis(video) {
  if (!axes.has(video)) axes.set(video, buildAxis(video, 0, video.duration));
  return axes.get(video);
}

/** Returns the axis of `seconds` of footage around `time`, or of the whole video for 0. */
export function buildView(video, time, seconds) {
  const axis = getAxis(video);
  if (!seconds) return axis;
  const first = clamp(axis.toRecordedTime(time) - seconds / 2, 0, axis.recordedDuration - seconds);
  const [start, end] = [first, first + seconds].map(axis.fromRecordedTime);
  return buildAxis(video, Math.min(start, time), Math.max(end, time));
}

// A recording's time of day, in the camera's time zone. See `RecordingClock` in clock.py.
//
// A local time is `{seconds, utcOffset}`. Its `seconds` are POSIX time plus `utcOffset`, so the UTC
// fields of a Date give the camera's clock, whatever the browser's zone is.

import { findIndexAt } from "viewer/axis.js";
import { formatTime } from "viewer/text.js";

const DAY_S = 86400;
// Times are rounded to milliseconds, and the clock truncates.
const TOLERANCE_S = 0.001;
const clocks = new WeakMap();

export const hasClock = (video) => video.clock?.length > 0;

function getClock(video) {
  if (!clocks.has(video)) {
    const [starts, timestamps, offsets] = [0, 1, 2].map((column) =>
      video.clock.map((row) => row[column]),
    );
    const offsetChanges = starts.filter((_, i) => i > 0 && offsets[i] !== offsets[i - 1]);
    clocks.set(video, { starts, timestamps, offsets, offsetChanges });
  }
  return clocks.get(video);
}

/** The clock is that of the file at `origin`, since those of two files can differ by a second. */
function getLocalTime(video, time, origin = time) {
  const { starts, timestamps, offsets } = getClock(video);
  const index = findIndexAt(starts, origin + TOLERANCE_S);
  const utcOffset = offsets[findIndexAt(starts, time + TOLERANCE_S)];
  return { seconds: timestamps[index] + time - starts[index] + utcOffset + TOLERANCE_S, utcOffset };
}

/** Returns the video's time at a POSIX time, or the next one if the clock skips it. */
function findTime(video, timestamp) {
  const { starts, timestamps } = getClock(video);
  const index = findIndexAt(timestamps, timestamp);
  return Math.min(starts[index] + timestamp - timestamps[index], starts[index + 1] ?? Infinity);
}

const getBounds = (video) =>
  [0, video.duration - 3 * TOLERANCE_S].map((time) => getLocalTime(video, time));
const formatIsoTime = ({ seconds }) => new Date(seconds * 1000).toISOString();

/** Returns a date such as `9 Jan`. */
const formatDate = ({ seconds }) =>
  new Date(seconds * 1000).toUTCString().slice(5, 11).replace(/^0/, "");

function spansDays(video) {
  const [first, last] = getBounds(video).map(({ seconds }) => Math.floor(seconds / DAY_S));
  return first !== last;
}

function formatUtcOffset({ utcOffset }) {
  const hoursAndMinutes = formatIsoTime({ seconds: Math.abs(utcOffset) }).slice(11, 16);
  return `UTC${utcOffset < 0 ? "−" : "+"}${hoursAndMinutes.replace(/^0|:00$/g, "")}`;
}

/** Returns the date and the UTC offset, each only if it varies within the recording. */
function getContext(video, localTime) {
  return [
    spansDays(video) ? formatDate(localTime) : "",
    getClock(video).offsetChanges.length ? formatUtcOffset(localTime) : "",
  ];
}

const joinWords = (...words) => words.filter(Boolean).join(" ");
const formatTimeOfDay = (localTime) => formatIsoTime(localTime).slice(11, 21);

/** Formats a time of `video` as its time of day, or as elapsed time if that is unknown. */
export function formatMoment(video, time) {
  if (!hasClock(video)) return formatTime(time);
  const localTime = getLocalTime(video, time);
  const [date, zone] = getContext(video, localTime);
  return joinWords(date, formatTimeOfDay(localTime), zone);
}

/** Omits the date and the UTC offset, for a time beside an interval that has them. */
export const formatShortMoment = (video, time) =>
  hasClock(video) ? formatTimeOfDay(getLocalTime(video, time)) : formatTime(time);

export function formatInterval(video, start, end, separator = "–") {
  if (!hasClock(video)) return formatTime(start) + separator + formatTime(end);
  const [first, last] = [start, end].map((time) => getLocalTime(video, time, start));
  const [[date, zone], [lastDate, lastZone]] = [first, last].map((time) => getContext(video, time));
  return [
    joinWords(date, formatTimeOfDay(first), zone !== lastZone && zone),
    joinWords(date !== lastDate && lastDate, formatTimeOfDay(last), lastZone),
  ].join(separator);
}

/** Returns its period, such as `2027-01-09 08:00–08:05`, or "" if it is unknown. */
export function formatPeriod(video, withZone = false) {
  if (!hasClock(video)) return "";
  const bounds = getBounds(video);
  const [first, last] = bounds.map((time) => formatIsoTime(time).slice(0, 16).replace("T", " "));
  const zones = withZone ? [...new Set(bounds.map(formatUtcOffset))].join(" to ") : "";
  const period = spansDays(video) ? `${first} – ${last}` : `${first}–${last.slice(11)}`;
  return joinWords(period, zones);
}

/** Whether ticks have a second line, for the date or the UTC offset. */
export const hasTickContext = (video) =>
  hasClock(video) && getContext(video, getBounds(video)[0]).some(Boolean);

/**
 * Yields the `time`, `label` and `context` of each multiple of `step` in local time. The start of
 * the first of `segments` has a tick, and so has the end of a gap that contains a multiple.
 */
export function* iterateClockTicks(video, segments, step) {
  const createTick = (time, localTime) => ({
    time,
    label: formatIsoTime(localTime).slice(11, step < 60 ? 19 : 16),
    context: getContext(video, localTime),
  });
  let previous = {};
  for (const [segmentStart, segmentEnd] of segments) {
    const changes = getClock(video).offsetChanges.filter(
      (time) => segmentStart + TOLERANCE_S < time && time < segmentEnd,
    );
    for (const [index, start] of [segmentStart, ...changes].entries()) {
      const first = getLocalTime(video, start);
      const last = getLocalTime(video, (changes[index] ?? segmentEnd) - 3 * TOLERANCE_S);
      const { utcOffset } = first;
      let multiple = Math.floor(first.seconds / step);
      if (multiple !== previous.multiple || utcOffset !== previous.utcOffset)
        yield createTick(start, first);
      while ((multiple + 1) * step <= last.seconds) {
        const seconds = ++multiple * step;
        yield createTick(findTime(video, seconds - utcOffset), { seconds, utcOffset });
      }
      previous = { multiple, utcOffset };
    }
  }
}

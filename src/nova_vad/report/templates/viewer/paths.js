// Curves as SVG paths, which fill the unit square. A point is [position, value].

import { findIndexAt } from "viewer/axis.js";

const MAX_POINTS = 1600;

/** Returns the points of an outline, whose values are equally spaced. */
export const getOutlinePoints = (values) =>
  Array.from(values, (value, index) => [(index + 0.5) / values.length, value]);

/** Returns the maximum in each of some equal bins of `axis`, so that no peak is lost. */
export function resampleMaxima(values, starts, axis) {
  const count = Math.min(Math.max(values.length, 400), MAX_POINTS);
  let index = 0;
  const maxima = new Float32Array(count).map((_, bin) => {
    const [from, to] = [bin, bin + 1].map((edge) => axis.toTime(edge / count));
    while (starts[index + 1] <= from) index++;
    let maximum = values[index];
    while (starts[index + 1] < to) maximum = Math.max(maximum, values[++index]);
    return maximum;
  });
  return getOutlinePoints(maxima);
}

/** Returns one point per sample of `detail` on `axis`, unless there are too many to draw. */
export function getSamplePoints(values, detail, axis) {
  const { sampleStarts, sampleTimes } = detail;
  const [first, last] = [axis.start, axis.end].map((time) => findIndexAt(sampleStarts, time));
  if (last - first >= MAX_POINTS) return resampleMaxima(values, sampleStarts, axis);
  const visibleValues = values.subarray(first, last + 1);
  return Array.from(visibleValues, (value, i) => [axis.toPosition(sampleTimes[first + i]), value]);
}

export const scaleToY = (value, top, bottom = 0) => 1 - (value - bottom) / (top - bottom || 1);

export function buildLinePath(points, top, bottom = 0) {
  const coordinates = [[0, points[0][1]], ...points, [1, points.at(-1)[1]]].map(
    ([position, value]) => `${position.toFixed(4)} ${scaleToY(value, top, bottom).toFixed(4)}`,
  );
  return `M${coordinates.join("L")}`;
}

export const buildAreaPath = (...line) => `${buildLinePath(...line)}V1H0Z`;

export function buildBandsPath(intervals, axis) {
  return intervals
    .filter(([start, end]) => end > axis.start && start < axis.end)
    .map(([start, end]) => `M${axis.toPosition(start)} 0V1H${axis.toPosition(end)}V0Z`)
    .join("");
}

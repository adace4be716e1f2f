// The curves of the selected video, as timeline.js draws them: one chart each, on one time axis.
//
// A curve has a `name`, an optional `description`, its `points`, `minTop` (the least that
// its y axis reaches), `format(value)`, and `read(time)`, which returns texts for the readout.
// It may have `previousPoints`, and a `level` that raises events.

import { findIndexAt, getAxis } from "viewer/axis.js";
import { listCompanions } from "viewer/data.js";
import { getOutlinePoints, getSamplePoints, resampleMaxima } from "viewer/paths.js";
import { getSelectedResult, state } from "viewer/state.js";
import { formatScore, formatStrength } from "viewer/text.js";

const LEVEL_REMARKS = { default: ", not calibrated", calibration: ", calibrated" };

const getMethodName = ({ method }) => (method === "nova" ? "NOVA" : method);
const getScoreName = (bank) => `Score of ${getMethodName(bank)}`;

function getLevel(bank, { threshold, source }) {
  const label = `${bank.rule} ${threshold}${LEVEL_REMARKS[source] ?? ""}`;
  return { value: threshold, label, isDefault: source === "default" };
}

/** Returns the points of the part of a whole video's outline that is in view. */
function getVisibleOutline(outline) {
  if (!state.zoom) return getOutlinePoints(outline);
  const { toTime } = getAxis(state.video);
  const starts = Array.from(outline, (_, index) => toTime(index / outline.length));
  return resampleMaxima(outline, starts, state.view);
}

function buildStrengthCurve({ bank, view, detail }, { strengthOutline, rule }) {
  const strength = detail?.strength;
  return {
    name: "Strength",
    description:
      "says how much better the anomaly sentences fit than the normal ones. " +
      "Where it reaches the limit, the part with the best match and most motion is an event.",
    points: strength
      ? getSamplePoints(strength, detail, view)
      : getVisibleOutline(strengthOutline),
    minTop: rule.threshold,
    level: getLevel(bank, rule),
    format: formatStrength,
    read: (time) =>
      strength
        ? [`strength ${formatStrength(strength[findIndexAt(detail.sampleStarts, time)])}`]
        : [],
  };
}

function buildScoreCurve({ bank, view, detail }, { outline, strengthOutline, rule }) {
  const resample = (scores) => scores && resampleMaxima(scores, detail.starts, view);
  const hasThreshold = bank.rule === "threshold" && rule.threshold !== null;
  const role = hasThreshold ? "; frames that reach the threshold are events" : " and raises no event";
  const purpose =
    bank.method === "reference"
      ? "is the distance to the nearest normal footage of this camera"
      : "ranks frames for AUC";
  const remark = bank.rule === "threshold" || strengthOutline ? "" : " Run again to see the strength, which does.";
  return {
    name: listCompanions(bank).length ? getScoreName(bank) : "Score",
    description: `${purpose}${role}.${remark}`,
    points: detail ? resample(detail.scores) : getVisibleOutline(outline),
    previousPoints: resample(detail?.previous),
    minTop: hasThreshold ? rule.threshold : bank.lowestTop,
    level: hasThreshold ? getLevel(bank, rule) : null,
    format: formatScore,
    read(time) {
      if (!detail) return [];
      const frame = findIndexAt(detail.starts, time);
      const previous = detail.previous ? [`was ${formatScore(detail.previous[frame])}`] : [];
      return [`score ${formatScore(detail.scores[frame])}`, ...previous];
    },
  };
}

function buildCompanionCurve({ video, view, detail, companionScores }, companion) {
  const scores = companionScores?.get(companion.name);
  return {
    name: getScoreName(companion),
    points: scores
      ? resampleMaxima(scores, detail.starts, view)
      : getVisibleOutline(companion.results.get(video.name).outline),
    minTop: companion.lowestTop,
    format: formatScore,
    read(time) {
      if (!scores) return [];
      return [`${getMethodName(companion)} ${formatScore(scores[findIndexAt(detail.starts, time)])}`];
    },
  };
}

/** The first curve is the primary one. */
export function listCurves() {
  const result = getSelectedResult();
  const builders = [...(result.strengthOutline ? [buildStrengthCurve] : []), buildScoreCurve];
  return [
    ...builders.map((build) => build(state, result)),
    ...listCompanions(state.bank).map((companion) => buildCompanionCurve(state, companion)),
  ];
}

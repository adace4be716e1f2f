// The run's results, unpacked from what viewer_data.py and video_data.py wrote.

import { getElement } from "viewer/dom.js";
import { unpackVideo } from "viewer/files.js";

const MAX_COMPANIONS = 4;
const packed = JSON.parse(getElement("data").textContent);

export const videos = packed.videos.map(unpackVideo);

/** The files of all videos, by name. */
export const files = new Map(
  videos.flatMap((video) => video.files.map((file) => [file.name, file])),
);

/** The URL of each nearest normal frame's thumbnail, by its key. */
export const normalFrameUrls = new Map(Object.entries(packed.normalFrames ?? {}));

/** What the page calls the items of its list. */
export const videoNoun = videos.every((video) => video.files.length > 1) ? "recording" : "video";

/**
 * Each bank with each method, by name.
 * Its `results` are by video name, from the highest-ranked video down.
 * The `rule` of a result has the `threshold`, `source`, `origin` and `warning` of its camera.
 */
export const banks = new Map(packed.banks.map((bank) => [bank.name, unpackBank(bank)]));

export function unpackBank({ videos: records, texts, ...packedBank }) {
  const bank = {
    source: packedBank.origin.endsWith("is the default.") ? "default" : null, // earlier versions lack it
    bankName: packedBank.name, // they lack these too
    method: "nova",
    hasMargin: true,
    cameraRules: [],
    notes: [],
    feedbackWarnings: [],
    ...packedBank,
  };
  const results = records.map((record, index) => {
    const [events, moments, suppressed] = [record.events, record.moments, record.suppressed].map(
      (list = []) => list.map((event) => unpackEvent(event, texts)),
    );
    const [top] = [...events, ...moments, ...(events.length ? [] : suppressed)].sort((a, b) => b.height - a.height);
    return {
      ...record,
      video: videos[index],
      events,
      moments,
      suppressed,
      rule: bank.cameraRules[record.cameraRule] ?? bank,
      outline: unpackOutline(record),
      strengthOutline: record.strength && unpackOutline(record.strength),
      height: top?.height ?? 0,
    };
  });
  const hasEvents = (result) => result.events.length > 0;
  results.sort((a, b) => hasEvents(b) - hasEvents(a) || b.height - a.height || b.peak - a.peak);
  return { ...bank, results: new Map(results.map((result) => [result.video.name, result])) };
}

/** Returns the events of `packedBank` with the detail files of `bank`, which has the same scores. */
export function replaceEvents(bank, packedBank) {
  const updated = { ...bank, ...unpackBank(packedBank) };
  for (const [name, { detail, chunks }] of bank.results)
    Object.assign(updated.results.get(name), { detail, chunks });
  return updated;
}

/** The results that are drawn beside `bank`'s: NOVA's beside a method's, and the reverse. */
export function listCompanions({ bankName, method }) {
  const isCompanion = (other) =>
    other.bankName === bankName && (other.method === "nova") !== (method === "nova");
  return [...banks.values()].filter(isCompanion).slice(0, MAX_COMPANIONS);
}

function unpackOutline({ outline, peak, low = 0 }) {
  return scaleLevels(unpackArray(outline, Uint8Array), (peak - low) / 255, low);
}

function unpackEvent([start, end, first, last, peakTime, score, height, ...rest], texts) {
  const [indexLists, details] = [rest.slice(0, 3), rest[3]];
  const [[category, ...runnersUp], sentences, [scoreCategory] = []] = indexLists.map((indices) =>
    indices.map((index) => texts[index]),
  );
  const names = { category, runnersUp, sentences, scoreCategory };
  return { start, end, first, last, peakTime, score, height, suppression: "", ...names, ...details };
}

export function unpackArray(base64, Type) {
  const text = atob(base64);
  return new Type(new Uint8Array(text.length).map((_, index) => text.charCodeAt(index)).buffer);
}

export function scaleLevels(levels, step, offset = 0) {
  return Float32Array.from(levels).map((level) => offset + level * step);
}

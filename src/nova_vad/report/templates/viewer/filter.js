// Matches videos against the filter text.

import { formatPeriod } from "viewer/clock.js";

/** Ignores case, accents and punctuation except slashes: `north-gate` matches `North_Gate`. */
const normalizeText = (text) =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .replaceAll("\\", "/")
    .replace(/[\u0300-\u036f]|(?!\/)[\p{P}\p{Z}]/gu, "");

const fileNames = new WeakMap(); // by video, since a recording has thousands

export function buildSearchIndex(video, categories) {
  const { isRecording, camera, label, damage } = video;
  const others = [...categories, label ?? "", damage.length ? "damaged" : ""];
  if (isRecording) others.push(camera, formatPeriod(video));
  return { video, text: others.map(normalizeText).join(" ") };
}

function listFileNames(video) {
  const normalizeName = ({ name, suffix }) => normalizeText(`/${name}${suffix}`);
  if (!fileNames.has(video)) fileNames.set(video, video.files.map(normalizeName));
  return fileNames.get(video);
}

/**
 * Returns a function from a search index to the first file of its video that matches, if any.
 * Every word must occur somewhere. A pasted path finds the file that it ends in.
 */
export function createMatcher(filter) {
  const words = filter.split(/\s+/).map(normalizeText);
  const path = /[\\/]/.test(filter) ? normalizeText(`/${filter}`) : "";
  return ({ video, text }) => {
    const nameWords = words.filter((word) => !text.includes(word));
    if (!nameWords.length) return video.files[0];
    const isMatch = (name) => nameWords.every((word) => name.includes(word)) || path.endsWith(name);
    return video.files[listFileNames(video).findIndex(isMatch)];
  };
}

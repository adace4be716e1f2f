// The files that play a video. An ordinary video is its own only file.
//
// A file has its `video`, and the `offset` that converts its own time to that video's. It is shown
// from the video's time `start` until the start of the `next` file.

import { findIndexAt } from "viewer/axis.js";

/** Unpacks what `_pack_files` in video_data.py wrote. */
function unpackFiles(video, { directory, rows, problems, suffixes }) {
  let name = "";
  const files = rows.map((row, index) => {
    const [prefixLength, rest, offset, fileStart, preview, bytes, seconds] = row;
    name = Array.from(name).slice(0, prefixLength).join("") + rest;
    return {
      video,
      name,
      suffix: suffixes[index] ?? video.suffix,
      offset,
      start: fileStart === null ? null : offset + fileStart,
      media: preview && `${directory}/${preview}`,
      source: bytes ? { bytes, seconds } : null,
    };
  });
  files[0].start = 0; // even if its first frame is late
  for (const [problem, indices] of problems) {
    for (const index of indices) files[index].problem = problem;
  }
  return files;
}

/** Adds `files`, and `shownFiles`, which lacks those that only repeat earlier ones. */
export function unpackVideo(packed) {
  const video = { ...packed, isRecording: "files" in packed };
  const { name, suffix, media, problem, source } = packed;
  video.files = video.isRecording
    ? unpackFiles(video, packed.files)
    : [{ video, name, suffix, media, problem, source, offset: 0, start: 0 }];
  video.shownFiles = video.files.filter(({ start }) => start !== null);
  video.shownFiles.forEach((file, index) => (file.next = video.shownFiles[index + 1]));
  video.fileStarts = video.shownFiles.map(({ start }) => start);
  video.title = (video.files.length > 1 && video.camera) || name;
  return video;
}

/** Returns the file that shows `time` or, in a gap, the one before it. */
export const findFileAt = (video, time) => video.shownFiles[findIndexAt(video.fileStarts, time)];

// The name of the selected video, and what is known about it.

import { formatPeriod } from "viewer/clock.js";
import { addLineBreaks, getElement, setText } from "viewer/dom.js";
import { state, subscribe } from "viewer/state.js";
import { formatCount, formatTime } from "viewer/text.js";

subscribe(["video"], () => {
  const { video } = state;
  const { title, duration, files, label, damage } = video;
  const facts = [
    formatPeriod(video, true) || formatTime(duration),
    files.length > 1 && formatCount(files.length, "file"),
    label && `labelled ${label}`,
  ];
  getElement("name").replaceChildren(...addLineBreaks(title));
  setText("facts", facts.filter(Boolean).join(" · "));
  setText("damage", damage.length && `Damaged, so scores may be off: ${damage.join(" ")}`);
});

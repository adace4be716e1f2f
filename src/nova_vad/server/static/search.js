// The moments of all videos that match a sentence.

import { get, coalesceCalls } from "./api.js";
import { formatInterval, formatShortMoment } from "viewer/clock.js";
import { files } from "viewer/data.js";
import { addLineBreaks, getElement, setChildren, cloneTemplate, setText } from "viewer/dom.js";
import { jumpTo, state, subscribe } from "viewer/state.js";

const RANKED_MESSAGE =
  "Best first, by cosine similarity. Something is listed even if nothing matches.";
const TRUNCATED_MESSAGE = "The encoder read only the start of this sentence. Shorten it.";

function createHitRow({ video, start_s: start, end_s: end, peak_s: peak, similarity }) {
  const { video: recording, offset } = files.get(video);
  const interval = formatInterval(recording, offset + start, offset + end);
  const note = `best at ${formatShortMoment(recording, offset + peak)}, in ${interval}`;
  const item = cloneTemplate("hit", { ".note": note, ".value": similarity.toFixed(3) });
  item.querySelector(".text").append(...addLineBreaks(video));
  item.addEventListener("click", () => {
    for (const other of getElement("hits").children)
      other.classList.toggle("chosen", other === item);
    jumpTo(video, peak);
    getElement("screen").scrollIntoView({ block: "nearest" });
  });
  return item;
}

const runSearch = coalesceCalls(async () => {
  setText("search-status", "Searching…");
  setChildren(getElement("hits"), []);
  try {
    const { hits, truncated } = await get("search", { text: getElement("query").value });
    setChildren(getElement("hits"), hits.map(createHitRow));
    setText("search-status", truncated ? TRUNCATED_MESSAGE : RANKED_MESSAGE);
  } catch (error) {
    setText("search-status", error.message);
  }
});

getElement("search").addEventListener("submit", (event) => {
  event.preventDefault();
  runSearch();
});
subscribe(["tool"], () => state.tool === "search" && getElement("query").focus());

// Synchronizes the state and the URL: #video=NAME&bank=NAME&t=SECONDS&filter=TEXT&only=events
// A link to a part of the page adds &section=ID, and one to a part of a recording &zoom=SECONDS.
// `video` is a file and `t` counts from its start, so a link outlives changes to its recording.

import { banks, files } from "viewer/data.js";
import { getElement, isModified, setText } from "viewer/dom.js";
import { findFileAt } from "viewer/files.js";
import { state, subscribe, update } from "viewer/state.js";

// Browsers rate-limit history.replaceState.
const REWRITE_INTERVAL_MS = 400;
const sectionLinks = new Map(
  Array.from(document.querySelectorAll("a[href^='#']"), (link) => [link, link.hash.slice(1)]).filter(
    ([, id]) => getElement(id),
  ),
);
let lastAddress;
let timer;

export function formatAddress({ video, bank, time, zoom, filter, onlyEvents, section }) {
  const file = findFileAt(video, time);
  const fields = {
    video: file.name,
    bank: bank.name,
    t: Number((time - file.offset).toFixed(3)),
    zoom,
    filter,
    only: onlyEvents && "events",
    section,
  };
  const nonEmptyFields = Object.entries(fields).filter(([, value]) => value);
  return `#${new URLSearchParams(nonEmptyFields)}`.replaceAll("%2F", "/");
}

function parseAddress(address) {
  const fields = Object.fromEntries(new URLSearchParams(address.slice(1)));
  const bank = banks.get(fields.bank) ?? state.bank ?? banks.values().next().value;
  const file =
    files.get(fields.video) ??
    [...files.values()].find(({ name, suffix }) => name + suffix === fields.video);
  const video = file?.video ?? bank.results.values().next().value.video;
  const unknown = Object.entries({ video: video.title, bank: bank.name })
    .filter(([key]) => key in fields && (key === "video" ? !file : !banks.has(fields.bank)))
    .map(([key, name]) => `This run has no ${key} “${fields[key]}”. This is “${name}”.`);
  return {
    bank,
    video,
    time: file ? file.offset + (Number(fields.t) || 0) : 0,
    zoom: Number(fields.zoom) || 0,
    playing: false,
    filter: fields.filter ?? "",
    onlyEvents: fields.only === "events",
    section: fields.section ?? "",
    unknown: unknown.join(" "),
  };
}

function writeHistory(method, address) {
  lastAddress = address;
  history[method]({ address }, "", address);
  updateSectionLinks();
}

/** A copied link, or one that is opened in a new tab, then shows the same video. */
function updateSectionLinks() {
  for (const [link, section] of sectionLinks) link.href = formatAddress({ ...state, section });
}

function showSection(id) {
  const section = getElement(id);
  section.scrollIntoView();
  section.tabIndex = -1;
  section.focus({ preventScroll: true });
}

function replaceAddress() {
  timer = null;
  if (formatAddress(state) === lastAddress) return;
  writeHistory("replaceState", formatAddress(state));
  timer = setTimeout(replaceAddress, REWRITE_INTERVAL_MS);
}

function showViewer(takesFocus) {
  if (takesFocus) getElement("timeline").focus({ preventScroll: true });
  getElement("chosen").scrollIntoView({ block: "nearest" });
  const [name, curve] = ["name", "ticks"].map((id) => getElement(id).getBoundingClientRect());
  if (name.top < 0 || curve.bottom > innerHeight) getElement("chosen").scrollIntoView();
}

/** Each history entry stores its state, also if its URL is only a section's id. */
export function readAddress() {
  const [savedAddress, isFirstRead] = [history.state?.address, !state.video];
  const id = location.hash.slice(1);
  const isBareId = Boolean(getElement(id));
  if (!isBareId) update(parseAddress(location.hash || (savedAddress ?? "")), { read: true });
  else if (savedAddress || isFirstRead) update(parseAddress(savedAddress ?? ""), { read: true });
  lastAddress = formatAddress(state);
  history.replaceState({ address: lastAddress }, "");
  updateSectionLinks();
  // After Back or a reload, the browser returns to where the page was scrolled.
  if (savedAddress) return;
  const section = isBareId ? id : state.section;
  if (section && getElement(section)) showSection(section);
  else if (id.includes("=")) showViewer(!isFirstRead);
}

const ADDRESS_KEYS = ["video", "bank", "time", "zoom", "filter", "onlyEvents", "section"];
subscribe(ADDRESS_KEYS, (changed, { read, step, fromPlayer }) => {
  if (read) return;
  // Using the viewer leaves the section.
  if (state.section && !fromPlayer && !changed.includes("section"))
    update({ section: "" }, { step });
  else if (step && formatAddress(state) !== lastAddress)
    writeHistory("pushState", formatAddress(state));
  else if (!timer || !changed.includes("time")) replaceAddress();
});
subscribe(["unknown"], () => setText("unknown", state.unknown));

addEventListener("popstate", readAddress);
addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || isModified(event) || event.shiftKey || event.defaultPrevented) return;
  if (sectionLinks.has(link)) {
    // Following the link would stop playback.
    event.preventDefault();
    update({ section: sectionLinks.get(link) }, { step: true });
    showSection(state.section);
  } else if (link.hash && link.href === location.href) {
    // A link to the current URL fires no popstate, but must still scroll to the viewer.
    showViewer(true);
  }
});

// A recording's playback controls. The browser's own would cover only one of its files.

import { getElement } from "viewer/dom.js";
import { playAdjacentEvent } from "viewer/events.js";
import { state, subscribe, update } from "viewer/state.js";

const [screen, speed, sound] = ["screen", "speed", "sound"].map(getElement);
const togglePlayback = () => update({ playing: !state.playing });

/** Loading a file resets `playbackRate` to the default. */
function setSpeed(rate) {
  for (const element of screen.querySelectorAll("video"))
    element.playbackRate = element.defaultPlaybackRate = rate;
}

subscribe(["video"], () => {
  getElement("chosen").classList.toggle("recording", state.video.isRecording);
  setSpeed(state.video.isRecording ? Number(speed.value) : 1);
  sound.checked = !getElement("player").muted;
});
subscribe(["file"], () => {
  const name = state.file.name + state.file.suffix;
  getElement("file-name").title = getElement("file-name").firstChild.textContent = name;
});
subscribe(["playing"], () => (getElement("play").textContent = state.playing ? "Pause" : "Play"));

getElement("play").addEventListener("click", togglePlayback);
screen.addEventListener("click", () => state.video.isRecording && togglePlayback());
getElement("previous-event").addEventListener("click", () => playAdjacentEvent(-1));
getElement("next-event").addEventListener("click", () => playAdjacentEvent(1));
speed.addEventListener("change", () => setSpeed(Number(speed.value)));
sound.addEventListener("change", () => (getElement("player").muted = !sound.checked));
getElement("full-screen").hidden = !document.fullscreenEnabled;
getElement("full-screen").addEventListener("click", () => screen.requestFullscreen());

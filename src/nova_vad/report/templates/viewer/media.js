// Loads a file into a video element from a URL that allows seeking, or reports why it cannot.

const MAX_DOWNLOAD_BYTES = 500e6;
const DURATION_TOLERANCE_S = 0.25;
export const LOAD_ERROR_MESSAGE =
  "This video cannot be played here. The report links to the original files from its media " +
  "directory: if you copied it, copy it again with the links followed (cp -rL, rsync -L).";
const SOURCE_CHANGED_MESSAGE =
  "This video's file has changed since the run, so these findings do not describe it. " +
  "Run nova-vad again.";
const NO_SEEKING_MESSAGE =
  "This web server cannot send parts of a file, and the video is too large to fetch whole, so it " +
  "plays only from its start. Open the page from disk, or use nova-vad serve.";

// By file, while an element has it loaded. The player and the thumbnails share one download.
const requests = new Map();

/** Without Range support, as in `python -m http.server`, seeking needs a full download. */
async function resolveOverHttp({ media, source }, signal, onDownload) {
  const headers = { Range: "bytes=0-0" };
  const response = await fetch(media, { headers, signal, cache: "no-store" });
  if (!response.ok) return { problem: LOAD_ERROR_MESSAGE };
  const supportsRanges = response.status === 206;
  const size = response.headers.get(supportsRanges ? "Content-Range" : "Content-Length");
  const bytes = Number(size?.split("/").at(-1));
  if (source && bytes && bytes !== source.bytes) return { problem: SOURCE_CHANGED_MESSAGE };
  if (supportsRanges) return { url: media };
  if (bytes > MAX_DOWNLOAD_BYTES) return { url: media, warning: NO_SEEKING_MESSAGE };
  onDownload();
  return { url: URL.createObjectURL(await response.blob()) };
}

async function resolveMedia(file, controller, onDownload) {
  if (!file.media) return { problem: file.problem };
  if (location.protocol === "file:") return { url: file.media };
  return resolveOverHttp(file, controller.signal, onDownload)
    .catch(() => ({ problem: LOAD_ERROR_MESSAGE }))
    .finally(() => controller.abort()); // cancels an unread response body
}

function acquireMedia(file, onDownload) {
  if (!requests.has(file)) {
    const controller = new AbortController();
    const media = resolveMedia(file, controller, onDownload);
    requests.set(file, { controller, media, userCount: 0 });
  }
  requests.get(file).userCount++;
  return requests.get(file).media;
}

function releaseMedia(file) {
  const request = requests.get(file);
  if (--request.userCount) return;
  requests.delete(file);
  request.controller.abort();
  request.media.then(({ url }) => URL.revokeObjectURL(url));
}

/** A video element and the `file` that it holds. */
export class VideoLoader {
  #controller = new AbortController();
  #result;
  file = null;

  /** `onDownload(file)` is called before a file is downloaded whole. */
  constructor(element, onDownload = () => {}) {
    Object.assign(this, { element, onDownload });
  }

  /**
   * Resolves to `{problem, warning}` when the file's metadata has loaded, or cannot be loaded.
   * It never resolves if another file is loaded before then.
   */
  load(file) {
    if (file === this.file) return this.#result;
    this.unload();
    this.file = file;
    const { signal } = this.#controller;
    this.#result = new Promise((resolve) =>
      this.#loadMetadata(file, signal).then((result) => signal.aborted || resolve(result)),
    );
    return this.#result;
  }

  unload() {
    if (!this.file) return;
    this.#controller.abort();
    this.#controller = new AbortController();
    this.element.removeAttribute("src");
    this.element.load();
    releaseMedia(this.file);
    this.file = null;
  }

  /** Resolves at the next event of `type` or error, unless another file is loaded before then. */
  waitFor(type) {
    const options = { once: true, signal: this.#controller.signal };
    return new Promise((resolve) => {
      for (const name of [type, "error"]) this.element.addEventListener(name, resolve, options);
    });
  }

  async #loadMetadata(file, signal) {
    const media = await acquireMedia(file, () => this.onDownload(file));
    if (signal.aborted || !media.url) return media;
    this.element.src = media.url;
    await this.waitFor("loadedmetadata");
    if (this.element.error) return { problem: LOAD_ERROR_MESSAGE };
    const difference = file.source ? Math.abs(this.element.duration - file.source.seconds) : 0;
    return difference > DURATION_TOLERANCE_S ? { problem: SOURCE_CHANGED_MESSAGE } : media;
  }
}

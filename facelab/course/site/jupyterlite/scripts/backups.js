// Getting the work out of the browser and into a file.
//
// A browser may clear a site's storage unless it has promised not to. Safari does so after a week
// without a visit. Where there is no promise, new typing is downloaded without anyone asking.

import { LITE, nameOf } from "./jupyter.js";

export const BACKUP_MINUTES = 10;
const FIRST_BACKUP_MINUTES = 1; // A visit may be short, and the one before may have ended with none.

function keyOf(path) {
  return `facelab downloaded ${LITE.pathname}${path}`;
}

/** Record that the student has a file with all that was typed up to the time `edited`. */
export function noteDownloaded(path, edited) {
  try {
    localStorage.setItem(keyOf(path), edited);
  } catch {
    // With localStorage full, the worst that follows is one backup too many.
  }
}

/** Such as "lab2_infomax backup 2027-03-01 17.05.ipynb", so that the newest is sorted last. */
function backupName(path) {
  const now = new Date();
  const localTime = new Date(now - now.getTimezoneOffset() * 60_000).toISOString();
  const stamp = localTime.slice(0, 16).replace("T", " ").replace(":", ".");
  return nameOf(path).replace(/(\.[^.]*)?$/, ` backup ${stamp}$1`);
}

export class Backups {
  /** Whether the browser has promised to keep the store. Until it answers, it has not. */
  isStorePermanent = false;

  #context;
  #work;
  #saver;
  #timer = null;
  #downloadedHere = 0; // the `edited` of this page's last download
  #openedAt = Date.now();

  constructor(context, work, saver) {
    this.#context = context;
    this.#work = work;
    this.#saver = saver;
    saver.addEventListener("change", () => this.#startTimer());
  }

  async askToKeepStore() {
    this.isStorePermanent = (await navigator.storage?.persist?.()) === true;
  }

  /** Give the student the file under its own name, as for handing in. */
  saveCopy() {
    this.#download(nameOf(this.#context.path));
    this.#noteDownload();
  }

  /** Chromium allows a download as the page closes. Others drop it, so it does not count as made. */
  backUpOnLeaving() {
    const hasTypedHere = this.#saver.edited > this.#openedAt;
    if (hasTypedHere && this.#isNeeded()) this.#download(backupName(this.#context.path));
  }

  #isNeeded() {
    const isStoreReliable = this.isStorePermanent && !this.#saver.failure;
    if (isStoreReliable) return false;
    const downloadedEarlier = Number(localStorage.getItem(keyOf(this.#context.path)));
    return this.#saver.edited > Math.max(this.#downloadedHere, downloadedEarlier);
  }

  #startTimer() {
    if (this.#timer !== null || !this.#isNeeded()) return;
    const minutes = this.#downloadedHere === 0 ? FIRST_BACKUP_MINUTES : BACKUP_MINUTES;
    this.#timer = setTimeout(() => {
      this.#timer = null;
      if (!this.#isNeeded()) return;
      this.#download(backupName(this.#context.path));
      this.#noteDownload();
    }, minutes * 60_000);
  }

  /** The file is made from the page, so it has the last keystroke even if the store has failed. */
  #download(name) {
    const file = new Blob([this.#work.forDownload()], { type: "application/octet-stream" });
    const link = document.createElement("a");
    link.href = URL.createObjectURL(file);
    link.download = name;
    link.click();
  }

  #noteDownload() {
    this.#downloadedHere = this.#saver.edited;
    noteDownloaded(this.#context.path, this.#saver.edited);
    clearTimeout(this.#timer);
    this.#timer = null;
  }
}

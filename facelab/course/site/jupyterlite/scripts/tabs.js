// One tab at a time works on a file. A tab that wants it asks the others, and waits for its lock.

import { LITE } from "./jupyter.js";

const LOCK_PREFIX = `facelab ${LITE.pathname}`;

// A site on plain http has no locks. There a tab still gives way when asked, but is not waited for.
const locks = navigator.locks ?? {
  request: (name, whileHeld) => whileHeld(),
  query: async () => ({ held: [] }),
};

let pathOfThisTab = null; // the file that this tab has, or is waiting for

/** Whether another tab is working on this file, or on one in this folder. */
export async function isOpenInAnotherTab(path) {
  if (path === pathOfThisTab) return false;
  const { held } = await locks.query();
  const name = LOCK_PREFIX + path;
  return held.some((lock) => lock.name === name || lock.name.startsWith(`${name}/`));
}

export class FileLock {
  #channel = new BroadcastChannel(LOCK_PREFIX);
  #release = () => {};

  /** `whenWanted` is called if another tab asks for the file that this one has, or is waiting for. */
  constructor(whenWanted) {
    this.#channel.onmessage = ({ data: path }) => {
      if (path === pathOfThisTab) whenWanted();
    };
  }

  /** Ends when this tab has the file. */
  take(path) {
    this.release();
    pathOfThisTab = path;
    this.#channel.postMessage(path);
    return new Promise((granted) => {
      locks.request(LOCK_PREFIX + path, () => {
        granted();
        return new Promise((release) => {
          this.#release = release;
        });
      });
    });
  }

  release() {
    pathOfThisTab = null;
    this.#release();
  }
}

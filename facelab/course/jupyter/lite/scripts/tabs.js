// One tab at a time works on a file. A tab that wants it asks the others, and waits for its lock.

import { LITE } from "./jupyter.js";

const LOCK_PREFIX = `facelab ${LITE.pathname}`;

// A site on plain http has no locks. There a tab still gives way when asked, but is not waited for.
const locks = navigator.locks ?? {
  request: (name, whileHeld) => whileHeld(),
  query: async () => ({ held: [] }),
};

/** Whether some tab is working on this file, or on one in this folder. */
export async function isOpenInATab(path) {
  const { held } = await locks.query();
  const name = LOCK_PREFIX + path;
  return held.some((lock) => lock.name === name || lock.name.startsWith(`${name}/`));
}

export class FileLock {
  #channel = new BroadcastChannel(LOCK_PREFIX);
  #path = null;
  #release = () => {};

  /** `whenWanted` is called if another tab asks for the file that this one has, or is waiting for. */
  constructor(whenWanted) {
    this.#channel.onmessage = ({ data: path }) => {
      if (path === this.#path) whenWanted();
    };
  }

  /** Ends when this tab has the file. */
  take(path) {
    this.release();
    this.#path = path;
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
    this.#path = null;
    this.#release();
  }
}

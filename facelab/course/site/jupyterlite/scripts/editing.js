// A page on which a file is open. This joins saving, backups and tabs to the bar and the menus.

import { BACKUP_MINUTES, Backups } from "./backups.js";
import { Bar } from "./bar.js";
import { copiesOf } from "./copies.js";
import { renameSafely } from "./guards.js";
import { FILE_LIST, folderOf, nameOf, notebookAddress } from "./jupyter.js";
import { Saver } from "./saving.js";
import { storedFile } from "./store.js";
import { FileLock } from "./tabs.js";

export class Editing {
  /** Whether this tab is the one that works on the file. */
  #hasFile = false;
  #taking = Promise.resolve();
  #panel;
  #lock;

  constructor(panel, work) {
    const { context } = panel;
    this.#panel = panel;
    this.bar = new Bar(panel);
    this.saver = new Saver(context, work);
    this.backups = new Backups(context, work, this.saver);
    this.#lock = new FileLock(() => this.#giveWay());

    this.bar.addButton("Save a copy", () => this.#saveCopy());

    // Jupyter's menus and shortcuts call these.
    context.save = () => this.saver.save();
    context.saveAs = async () => this.#saveCopy();
    context.rename = (name) => this.bar.attempt(() => this.#rename(name));

    this.saver.addEventListener("change", () => this.#showState());
    this.backups.askToKeepStore().then(() => this.#showState());
    addEventListener("beforeunload", (event) => this.#leave(event));
    this.#setHasFile(false);
    this.bar.show("Opening…");
  }

  /** Become the tab that works on the file. */
  take() {
    this.#taking = this.#take();
    return this.#taking;
  }

  async #take() {
    this.bar.show("Opening…", { advice: "If another tab has this file open, it must save first." });
    await this.#lock.take(this.#panel.context.path);
    await this.saver.start();
    this.#setHasFile(true);
    this.bar.offerButtons();
    this.#panel.activate();
  }

  async #takeBack() {
    const wasStored = this.saver.edited > 0 && !this.saver.failure;
    if (wasStored && !(await storedFile(this.#panel.context.path))) {
      // The other tab has renamed it.
      const [newest] = await copiesOf(this.#panel.context.model.toJSON());
      location.replace(newest ? notebookAddress(newest) : FILE_LIST);
      return;
    }
    await this.take();
  }

  async #giveWay() {
    await this.#taking;
    if (!this.#hasFile) return;
    this.#setHasFile(false);
    if (!(await this.saver.stop())) {
      this.#setHasFile(true); // The typing is only on this page, so the other tab must wait.
      return;
    }
    this.#lock.release();
    this.bar.offerWorkHere(() => this.#takeBack());
    const advice = 'You opened this file in another tab. To go on in this tab, choose "Work here".';
    this.bar.show("Paused", { advice });
  }

  #saveCopy() {
    if (!this.#hasFile) return;
    this.backups.saveCopy();
    this.bar.note(`${nameOf(this.#panel.context.path)} has been downloaded.`);
  }

  async #rename(name) {
    const { context } = this.#panel;
    if (!this.#hasFile) throw Error("This file is open in another tab. Rename it there.");
    await this.saver.inTurn(async () => {
      await renameSafely(context.path, folderOf(context.path) + name);
      await this.#lock.take(context.path);
    });
    this.bar.note("");
  }

  #leave(event) {
    if (this.#hasFile) this.backups.backUpOnLeaving();
    if (!this.saver.isTypingKept) event.preventDefault(); // The browser then asks before it leaves.
  }

  #setHasFile(hasFile) {
    this.#hasFile = hasFile;
    const menus = document.getElementById("menu-panel");
    for (const part of [menus, this.#panel.toolbar.node, this.#panel.content.node]) {
      part.inert = !hasFile;
    }
    this.#showState();
  }

  #showState() {
    if (!this.#hasFile) return;
    if (this.saver.failure) {
      this.bar.show("Not saved", { alarm: this.#alarm() });
    } else {
      this.bar.show(this.saver.isSaved ? "Saved" : "Saving…", { advice: this.#advice() });
    }
  }

  #advice() {
    if (this.backups.isStorePermanent) return "Your work is kept only in this browser.";
    return (
      "This browser may delete your work later, so this page downloads a backup " +
      `every ${BACKUP_MINUTES} minutes while you type.`
    );
  }

  #alarm() {
    const { failure, isTypingKept } = this.saver;
    const cause = failure.name === "QuotaExceededError"
      ? "This browser's storage is full."
      : `This browser's storage has failed (${failure.message || failure.name}).`;
    const risk = isTypingKept
      ? "The notebook cannot be saved. Only an emergency copy of its text is kept, with no outputs."
      : "What you type will be lost when this tab closes.";
    return `${cause} ${risk} Choose "Save a copy" now.`;
  }
}

// Saving the file that is open on this page.
//
// Each edit writes a draft at once, and asks for a save. Saves wait in one queue, so two never run
// together. Only the tab that holds the file's lock saves it (see tabs.js), so no save can conflict.

import { readDraft, removeDraft, writeDraft } from "./drafts.js";
import { contents, nameOf, pause } from "./jupyter.js";
import { editedTime, storedFile } from "./store.js";

const GATHER_EDITS = 300; // milliseconds from an edit to its save
const RETRY_AFTER = 3000; // milliseconds from a failed save to the next

/** Sends the event "change" whenever one of its public fields may have changed. */
export class Saver extends EventTarget {
  /** When the file was last typed in. It is 0 for a notebook that is still as it was released. */
  edited = 0;
  /** Why the last save failed, or null if it did not. */
  failure = null;

  #context;
  #work;
  #isActive = false;
  #queue = Promise.resolve();
  #isSaveDue = false;
  #changes = 0; // counts edits and new outputs
  #savedChanges = 0;
  #text = "";
  #keptEdited = 0; // the latest `edited` that is in the store or in a draft
  #storedAt; // the store's time for the version that this page last read or wrote

  constructor(context, work) {
    super();
    this.#context = context;
    this.#work = work;
    this.#storedAt = context.contentsModel.last_modified;
    context.model.contentChanged.connect(() => this.#noteChange());
  }

  /** Whether the store has all that is on the page. */
  get isSaved() {
    return this.#savedChanges === this.#changes;
  }

  /** Whether all that has been typed would survive a reload. */
  get isTypingKept() {
    return this.#keptEdited === this.edited;
  }

  /** Bring the page up to date with the store and the draft, and save each change from now on. */
  async start() {
    const path = this.#context.path;
    const file = await storedFile(path);
    if (file && file.last_modified !== this.#storedAt) {
      await this.#context.revert(); // Another tab has saved it since this page read it.
      this.#storedAt = file.last_modified;
    }
    this.edited = file ? editedTime(file) : 0;
    this.#savedChanges = this.#changes;

    const draft = readDraft(path);
    if (draft && draft.edited > this.edited) {
      this.#work.restore(draft.typed);
      this.edited = draft.edited;
      this.#changes += 1;
    }
    this.#context.model.sharedModel.clearUndoHistory(); // Undo would take the restored work away.
    this.#keptEdited = this.edited;
    this.#text = this.#work.text();
    this.#isActive = true;
    this.#saveSoon(GATHER_EDITS);
    this.#announce();
  }

  /** Save for the last time, so that another tab can have the file. Gives whether that is safe. */
  async stop() {
    await this.save();
    if (!this.isTypingKept) return false;
    this.#isActive = false;
    await this.#queue;
    return true;
  }

  /** Ends when the store has what is on the page now, or when `failure` says why it has not. */
  save() {
    return this.inTurn(() => this.#saveNow());
  }

  /** Run a job, such as renaming the file, when no save is running. */
  inTurn(job) {
    const result = this.#queue.then(job);
    this.#queue = result.catch(() => {}); // The caller gets the error, and the queue goes on.
    return result;
  }

  #noteChange() {
    if (!this.#isActive) return;
    this.#changes += 1;
    const text = this.#work.text();
    if (text !== this.#text) {
      this.#text = text;
      this.edited = Math.max(Date.now(), this.edited + 1); // It must rise even if the clock does not.
      const draft = { edited: this.edited, typed: this.#work.typed() };
      if (writeDraft(this.#context.path, draft)) this.#keptEdited = this.edited;
    }
    this.#saveSoon(GATHER_EDITS);
    this.#announce();
  }

  async #saveSoon(delay) {
    if (this.#isSaveDue) return;
    this.#isSaveDue = true;
    await pause(delay);
    await this.inTurn(() => {
      this.#isSaveDue = false;
      return this.#saveNow();
    });
  }

  async #saveNow() {
    if (!this.#isActive || this.isSaved) return;
    const path = this.#context.path;
    const changes = this.#changes;
    const edited = this.edited;
    try {
      const model = { ...this.#work.forStore(), name: nameOf(path), edited };
      const file = await contents.save(path, model);
      this.#storedAt = file.last_modified;
      this.#savedChanges = changes;
      this.#keptEdited = Math.max(this.#keptEdited, edited);
      this.failure = null;
    } catch (error) {
      this.failure = error ?? Error("No reason was given.");
      this.#saveSoon(RETRY_AFTER);
    }
    if (this.isSaved) {
      removeDraft(path);
      this.#context.model.dirty = false;
    }
    this.#announce();
  }

  #announce() {
    this.dispatchEvent(new Event("change"));
  }
}

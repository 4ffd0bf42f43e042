// A draft is what has been typed into a file since it was last saved, without the outputs.
//
// Drafts go in localStorage. That is small, but a write to it is finished at once, so a draft
// survives a reload in the middle of a slow save, and a store that has failed.

import { LITE } from "./jupyter.js";

function keyOf(path) {
  return `facelab draft ${LITE.pathname}${path}`;
}

/** Gives whether the draft could be written. */
export function writeDraft(path, draft) {
  try {
    localStorage.setItem(keyOf(path), JSON.stringify(draft));
    return true;
  } catch {
    return false;
  }
}

/** Gives { edited, typed }, or null. */
export function readDraft(path) {
  return JSON.parse(localStorage.getItem(keyOf(path)));
}

export function removeDraft(path) {
  localStorage.removeItem(keyOf(path));
}

export function moveDraft(oldPath, newPath) {
  const draft = readDraft(oldPath);
  if (draft && writeDraft(newPath, draft)) removeDraft(oldPath);
}

// JupyterLite's store does whatever it is asked. These guards stop what would lose work.

import { moveDraft, removeDraft } from "./drafts.js";
import { contents, folderOf, nameOf } from "./jupyter.js";
import { exists, storableName } from "./store.js";
import { isOpenInAnotherTab } from "./tabs.js";

const save = contents.save.bind(contents);
const rename = contents.rename.bind(contents);
const remove = contents.delete.bind(contents);
const createCheckpoint = contents.createCheckpoint.bind(contents);

/** Jupyter shows an error only if it looks like a server's reply. */
function refusal(message) {
  return Object.assign(Error(message), { response: { status: 400 } });
}

async function requireClosed(path) {
  if (await isOpenInAnotherTab(path)) {
    throw refusal(`"${nameOf(path)}" is in use in another tab. Close that tab first.`);
  }
}

/** Rename a file, but never onto another one, or to a name under which it would not open. */
export async function renameSafely(oldPath, wantedPath) {
  let newPath = folderOf(wantedPath) + storableName(nameOf(wantedPath));
  if (oldPath.endsWith(".ipynb") && !newPath.endsWith(".ipynb")) newPath += ".ipynb";
  if (newPath === oldPath) return contents.get(oldPath);
  if (await exists(newPath)) {
    throw refusal(`There is already a file called ${nameOf(newPath)}. Choose another name.`);
  }
  return rename(oldPath, newPath);
}

export function guardStore() {
  contents.save = async (path, model) => {
    await requireClosed(path); // An upload could replace a file that another tab calls saved.
    return save(path, model);
  };
  contents.rename = async (oldPath, newPath) => {
    await requireClosed(oldPath);
    return renameSafely(oldPath, newPath);
  };
  contents.delete = async (path) => {
    await requireClosed(path);
    return remove(path);
  };
  // Jupyter makes a checkpoint as it opens a file. If a full store stopped that, no kernel would start.
  contents.createCheckpoint = (path) => createCheckpoint(path).catch(() => null);

  contents.fileChanged.connect((_, { type, oldValue, newValue }) => {
    if (type === "rename") moveDraft(oldValue.path, newValue.path);
    if (type === "delete") removeDraft(oldValue.path);
  });
}

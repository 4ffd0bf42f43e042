// The store: the files that JupyterLite keeps in the browser's database.
//
// Beside each file that we save goes `edited`, the time at which it was last typed in.

import { contents, folderOf } from "./jupyter.js";

export function exists(path) {
  return contents.get(path).then(() => true, () => false);
}

/** A listing also has the site's own notebooks, but it gives their names without their content. */
function isStored(entry) {
  return entry.content !== null && entry.content !== undefined;
}

async function list(folder) {
  const listing = await contents.get(folder.replace(/\/$/, ""), { content: true });
  return listing.content;
}

/** The stored file at this path, or undefined if it has never been saved. */
export async function storedFile(path) {
  const entries = await list(folderOf(path));
  return entries.find((entry) => entry.path === path && isStored(entry));
}

export async function storedNotebooks(folder = "") {
  const notebooks = [];
  for (const entry of await list(folder)) {
    if (entry.type === "directory") {
      notebooks.push(...(await storedNotebooks(entry.path)));
    } else if (entry.type === "notebook" && isStored(entry)) {
      notebooks.push(entry);
    }
  }
  return notebooks;
}

/** A file that was uploaded, and not saved by us, counts as edited when it was stored. */
export function editedTime(file) {
  return file.edited ?? Date.parse(file.last_modified);
}

/** The store would take % for the start of an escape, and then never find the file again. */
export function storableName(name) {
  return name.replaceAll("%", "_");
}

/** Store a file under this name, or with a number added if the name is taken. Gives its path. */
export async function storeNew(folder, wantedName, model) {
  const wanted = storableName(wantedName);
  let name = wanted;
  for (let number = 2; await exists(folder + name); number++) {
    name = wanted.replace(/(\.[^.]*)?$/, `_${number}$1`);
  }
  await contents.save(folder + name, { name, ...model });
  return folder + name;
}

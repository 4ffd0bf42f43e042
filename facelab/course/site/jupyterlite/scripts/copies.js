// A student's copies of a notebook: finding the newest, bringing one in, and getting a new release.

import { noteDownloaded } from "./backups.js";
import { readDraft } from "./drafts.js";
import { LITE, nameOf } from "./jupyter.js";
import { editedTime, exists, storedNotebooks, storeNew } from "./store.js";

/**
 * Which of the course's notebooks this is a copy of, whatever it is called now.
 * A lab says so in its set-up cell, which Colab keeps. The site stamps the others with their path.
 */
function originalOf(notebook) {
  for (const cell of notebook.cells ?? []) {
    const source = [cell.source].flat().join("");
    const setUp = source.match(/^grader = Grader\("(\w+)"/m);
    if (setUp) return setUp[1];
  }
  const stamp = notebook.metadata?.facelab;
  return stamp?.lab ?? stamp?.path;
}

/** The paths of the stored copies of a notebook. The one that was last typed in comes first. */
export async function copiesOf(notebook) {
  const original = originalOf(notebook);
  if (!original) return [];
  const copies = (await storedNotebooks()).filter((file) => originalOf(file.content) === original);
  const lastTyped = (file) => Math.max(editedTime(file), readDraft(file.path)?.edited ?? 0);
  const lastStored = (file) => Date.parse(file.last_modified);
  copies.sort((a, b) => lastTyped(b) - lastTyped(a) || lastStored(b) - lastStored(a));
  return copies.map((file) => file.path);
}

/** Store a notebook as the newest copy of its kind. Gives its path. */
async function storeNotebook(folder, name, notebook) {
  const edited = Date.now();
  const model = { type: "notebook", format: "json", content: notebook, edited };
  const path = await storeNew(folder, name, model);
  noteDownloaded(path, edited); // It came from a file, so it needs no backup yet.
  return path;
}

async function readNotebook(file) {
  const notebook = await file.text().then(JSON.parse).catch(() => null);
  const isCell = (cell) => cell?.cell_type && "source" in cell;
  if (!notebook?.metadata || !Array.isArray(notebook.cells) || !notebook.cells.every(isCell)) {
    throw Error(`${file.name} is damaged, or is not a notebook. No file was added.`);
  }
  return notebook;
}

function readAsBase64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",").at(-1));
    reader.onerror = () => reject(Error(`${file.name} could not be read.`));
    reader.readAsDataURL(file);
  });
}

/** Store files from the student's computer, never in place of others. Gives their paths. */
export async function bringIn(files, folder) {
  // All are read first, so that a damaged one stops the rest. The newest is stored last.
  const oldestFirst = [...files].sort((a, b) => a.lastModified - b.lastModified);
  const notebooks = [];
  const dataFiles = [];
  for (const file of oldestFirst) {
    if (file.name.toLowerCase().endsWith(".ipynb")) {
      notebooks.push([file.name, await readNotebook(file)]);
    } else {
      dataFiles.push([file.name, await readAsBase64(file)]);
    }
  }

  const paths = { notebooks: [], dataFiles: [] };
  for (const [name, content] of dataFiles) {
    paths.dataFiles.push(await storeNew(folder, name, { type: "file", format: "base64", content }));
  }
  for (const [name, notebook] of notebooks) {
    paths.notebooks.push(await storeNotebook(folder, name, notebook));
  }
  return paths;
}

/** The site's version of a notebook, if it is not the one that this copy was made from. */
export async function newerRelease(notebook) {
  const stamp = notebook.metadata.facelab;
  if (!stamp?.path) return null;
  const address = new URL(`files/${stamp.path}`, LITE);
  const reply = await fetch(address, { cache: "no-cache" }).catch(() => null);
  if (!reply?.ok) return null;
  const released = await reply.json();
  return released.metadata.facelab.version === stamp.version ? null : released;
}

/** Put a new release beside the student's copy, once. Gives its path. */
export async function storeRelease(released, folder) {
  const { path, version } = released.metadata.facelab;
  const name = nameOf(path).replace(".ipynb", `_new_${version.slice(0, 4)}.ipynb`);
  if (await exists(folder + name)) return folder + name;
  return storeNotebook(folder, name, released);
}

// What facelab adds to every page of JupyterLite. Start reading here.

import { bringIn, copiesOf, newerRelease, storeRelease } from "./copies.js";
import { documentOf } from "./documents.js";
import { readDraft } from "./drafts.js";
import { Editing } from "./editing.js";
import { guardStore } from "./guards.js";
import { app, folderOf, nameOf, notebookAddress } from "./jupyter.js";
import { sendLinksToTheSite } from "./links.js";
import { hideDeadMenuItems } from "./menus.js";

/** The panel of the file that this page opens. On the list of files, that never comes. */
function openPanel() {
  return new Promise((resolve) => {
    const look = () => {
      if (app.shell.currentWidget?.context) resolve(app.shell.currentWidget);
    };
    app.shell.currentChanged.connect(look);
    look();
  });
}

/** After a rename, Jupyter would move to an address that no static site can serve. */
function keepAddressOnFile(context) {
  const address = new URL(location);
  address.searchParams.delete("resume");
  const update = () => {
    address.searchParams.set("path", context.path);
    history.replaceState(null, "", address);
  };
  history.pushState = update;
  context.pathChanged.connect(update);
  update();
}

async function leaveFor(path, { saver }) {
  await saver.save();
  location.replace(notebookAddress(path));
}

function offerToOpenFiles(context, editing) {
  editing.bar.addFileButton("Open a copy", async (files) => {
    const { notebooks, dataFiles } = await bringIn(files, folderOf(context.path));
    if (notebooks.length > 0) {
      await leaveFor(notebooks.at(-1), editing);
      return;
    }
    const names = dataFiles.slice(0, 3).map((path) => `"${nameOf(path)}"`).join(", ");
    const others = dataFiles.length > 3 ? ` and ${dataFiles.length - 3} more files` : "";
    editing.bar.note(`Your code can now read ${names}${others}.`);
  });
}

/** Say what else a student should know about this copy: other copies, or a newer release. */
async function describeCopy(context, editing, copies) {
  const { bar, saver, backups } = editing;
  const notes = [];
  const others = copies.filter((path) => path !== context.path);
  if (others.length > 0) {
    const names = others.map(nameOf).join(", ");
    notes.push(`You have other copies of this notebook: ${names}. To see them, choose File → Open.`);
  } else if (saver.edited === 0 && !backups.isStorePermanent) {
    notes.push('Did you start this before? Choose "Open a copy", and find it in your downloads.');
  }

  const released = await newerRelease(context.model.toJSON());
  if (released) {
    notes.push("The course has a newer version of this notebook.");
    bar.addButton("Open it beside mine", async () => {
      await leaveFor(await storeRelease(released, folderOf(context.path)), editing);
    });
  }
  bar.note(notes.join(" "));
}

async function openNotebook(context, editing) {
  const copies = await copiesOf(context.model.toJSON());
  // The book's links ask to resume. A draft is newer than any save if the store has been failing.
  const isFromBook = new URLSearchParams(location.search).has("resume");
  const hasOnlyADraft = readDraft(context.path) && !copies.includes(context.path);
  if (isFromBook && copies.length > 0 && copies[0] !== context.path && !hasOnlyADraft) {
    location.replace(notebookAddress(copies[0]));
    return;
  }
  keepAddressOnFile(context);
  sendLinksToTheSite();
  offerToOpenFiles(context, editing);
  await editing.take();
  await describeCopy(context, editing, copies);
}

async function main() {
  guardStore();
  hideDeadMenuItems();
  const panel = await openPanel();
  const { context } = panel;
  await context.ready;
  const work = documentOf(context);
  if (!work) return;

  const editing = new Editing(panel, work);
  try {
    if (context.factoryName === "notebook") {
      await openNotebook(context, editing);
    } else {
      keepAddressOnFile(context);
      await editing.take();
    }
  } catch (error) {
    const alarm = `This browser's storage could not be read (${error.message}). Reload the page.`;
    editing.bar.show("Not opened", { alarm });
  }
}

main();

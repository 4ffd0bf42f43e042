// Jupyter's menus offer things that do nothing in this JupyterLite. These are hidden.

import { app } from "./jupyter.js";

const DEAD_COMMANDS = new Set([
  // A kernel in the browser cannot be interrupted, and has no connection to lose.
  "kernelmenu:interrupt",
  "kernelmenu:reconnect-to-kernel",
  "notebook:interrupt-kernel",
  "notebook:reconnect-to-kernel",
  // Every change is saved, and "Save a copy" makes a file.
  "docmanager:reload",
  "docmanager:save-all",
  "docmanager:save-as",
  "docmanager:toggle-autosave",
  // This one works, but it discards all that was done since a moment that the student never chose.
  "docmanager:restore-checkpoint",
  // The site has neither consoles nor JupyterLab, and a page has room for one file alone.
  "application:open-lab",
  "apputils:display-notifications",
  "apputils:licenses",
  "console:create",
  "console:interaction-mode",
  "docmanager:clone",
  "docmanager:show-in-file-browser",
  "fileeditor:create-console",
  "fileeditor:markdown-preview",
  "filemenu:create-console",
  "notebook:create-console",
  "notebook:create-output-view",
  "notebook:create-subshell-console",
  "notebook:run-in-console",
]);

// Exporting needs a server, and the site has one language.
const DEAD_SUBMENUS = new Set([
  "jp-mainmenu-file-notebookexport",
  "jp-mainmenu-settings-consoleexecute",
  "jp-mainmenu-settings-language",
]);

function removeDeadSubmenus(menuBar) {
  for (const menu of menuBar.menus) {
    const dead = menu.items.filter((item) => DEAD_SUBMENUS.has(item.submenu?.id));
    for (const item of dead) menu.removeItem(item);
  }
}

export async function hideDeadMenuItems() {
  // The menus, the context menus and the command palette all ask this.
  const isVisible = app.commands.isVisible.bind(app.commands);
  app.commands.isVisible = (id, args) => !DEAD_COMMANDS.has(id) && isVisible(id, args);

  await app.restored;
  const menuBar = [...app.shell.widgets("menu")].find((widget) => widget.menus);
  // Jupyter fills its menus late, and again when a setting changes, so look as each one opens.
  for (const event of ["mousedown", "keydown"]) {
    menuBar.node.addEventListener(event, () => removeDeadSubmenus(menuBar), { capture: true });
  }
}

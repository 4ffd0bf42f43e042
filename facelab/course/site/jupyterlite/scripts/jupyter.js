// The JupyterLite app on this page, and the addresses of its other pages.

/** The app, at the moment when it is made, so that we are in time for the first file it opens. */
export const app = window.jupyterapp ?? await new Promise((resolve) => {
  Object.defineProperty(window, "jupyterapp", {
    configurable: true,
    set(value) {
      Object.defineProperty(window, "jupyterapp", { value });
      resolve(value);
    },
  });
});

export const contents = app.serviceManager.contents;

/** The top of JupyterLite. Several courses may share a host, so this is part of every key. */
export const LITE = new URL("..", import.meta.url);

export const FILE_LIST = new URL("tree/index.html", LITE);

export function notebookAddress(path) {
  const address = new URL("notebooks/index.html", LITE);
  address.searchParams.set("path", path);
  if (!path.endsWith(".ipynb")) address.searchParams.set("factory", "Notebook");
  return address;
}

export function nameOf(path) {
  return path.split("/").at(-1);
}

/** With its last slash, so that a name can be added to it. */
export function folderOf(path) {
  return path.slice(0, path.lastIndexOf("/") + 1);
}

export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

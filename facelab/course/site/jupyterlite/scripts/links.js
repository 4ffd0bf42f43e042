// A notebook's links to chapters and labs lead to files that only a computer's copy has.

import { LITE, notebookAddress } from "./jupyter.js";

function addressOnSite({ path = "", id = "" }) {
  const page = path.match(/(?:^|\/)book\/(\w+)\.(?:md|ipynb)$/);
  if (page) return new URL(`../${page[1]}.html${id}`, LITE);
  const lab = path.match(/(?:^|\/)(labs\/\w+\.ipynb)$/);
  if (lab) return `${notebookAddress(lab[1])}&resume`;
  return null;
}

export function sendLinksToTheSite() {
  const follow = (event) => {
    const link = event.target.closest?.("a[data-commandlinker-args]");
    const address = link && addressOnSite(JSON.parse(link.dataset.commandlinkerArgs));
    if (!address) return;
    event.preventDefault();
    event.stopPropagation();
    window.open(address);
  };
  document.addEventListener("click", follow, { capture: true });
}

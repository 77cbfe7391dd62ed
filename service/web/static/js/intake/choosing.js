// Taking a file that is chosen, or dropped anywhere on the page.

import { byId } from "../common/dom.js";

export function acceptFiles(zone, onFile) {
  byId("choose-file").addEventListener("click", () => byId("file").click());
  byId("file").addEventListener("change", ({ target }) => {
    if (target.files.length) onFile(target.files[0]);
    target.value = ""; // So that the same file can be chosen again.
  });
  // On the whole window: a file that missed the zone would replace this page.
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.classList.toggle("dragging", type === "dragover");
      if (type === "drop" && event.dataTransfer.files.length) onFile(event.dataTransfer.files[0]);
    });
  }
}

// Review's keys. None counts while the reviewer is typing, whatever becomes of the field.

import { byId, isTyping } from "../common/dom.js";

const field = byId("category");
// The field loses the focus when the last page goes, perhaps in the middle of a word.
let wasTyping = false;

function shortcutTarget({ key }) {
  if (/^[1-9]$/.test(key)) return byId("choices").querySelectorAll("button")[key - 1];
  return byId({ a: "save", s: "skip", u: "undo", "/": "category" }[key.toLowerCase()]);
}

function onKey(event) {
  if (event.key === "Escape") {
    wasTyping = false;
    return event.target === field && byId("question").focus();
  }
  if (event.key === "/" && event.target === field && !field.value) return event.preventDefault();
  const target = !wasTyping && !isTyping(event) && !event.repeat && shortcutTarget(event);
  if (!target || target.closest("[hidden]")) return;
  event.preventDefault();
  if (target === field) target.focus();
  else target.click();
}

/** Or the next shortcut would choose the option that starts with its letter. */
function leaveOnceClicked(chooser) {
  let isByKey = false;
  for (const type of ["keydown", "pointerdown", "blur"]) {
    chooser.addEventListener(type, () => (isByKey = type === "keydown"));
  }
  chooser.addEventListener("change", () => isByKey || chooser.blur());
}

export function listenForKeys() {
  leaveOnceClicked(byId("corpus"));
  addEventListener("keydown", onKey);
  for (const type of ["focusin", "pointerdown"]) {
    addEventListener(type, ({ target }) => (wasTyping = target === field));
  }
}

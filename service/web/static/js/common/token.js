// The service's token: asked for when a request is refused, and then kept in this browser.

import { byId } from "./dom.js";
import { storageKey } from "./links.js";

const KEY = storageKey("token");
const dialog = byId("token-dialog");
const field = byId("token");
const forget = byId("forget-token");

let unstored = null; // Where the browser forbids storage, the token lasts as long as the page.
let asking = null;
let isDeclined = false; // After a no, only the person's next action may bring the question back.

export function token() {
  try {
    return localStorage.getItem(KEY) ?? unstored;
  } catch {
    return unstored;
  }
}

function keep(value) {
  try {
    if (value) localStorage.setItem(KEY, value);
    else localStorage.removeItem(KEY);
  } catch {
    unstored = value;
  }
  forget.hidden = !value;
}

/**
 * Get a token to try after `refused`, which may be null, and tell whether there is one.
 * Requests that are refused together share one dialog.
 */
export async function replaceToken(refused) {
  if (token() && token() !== refused) return true;
  if (isDeclined) return false;
  asking ??= new Promise((resolve) => {
    keep(null);
    byId("token-refused").hidden = !refused;
    dialog.returnValue = "";
    dialog.onclose = () => {
      if (dialog.returnValue === "use") keep(field.value.trim());
      field.value = "";
      asking = null;
      isDeclined = !token();
      resolve(Boolean(token()));
    };
    dialog.showModal();
  });
  return asking;
}

for (const type of ["click", "keydown", "input", "drop"]) {
  addEventListener(type, () => (isDeclined = false), { capture: true });
}

forget.hidden = !token();
forget.addEventListener("click", () => {
  dispatchEvent(new Event("forgettoken")); // The last chance to send something with it.
  keep(null);
  isDeclined = true;
  location.reload();
});

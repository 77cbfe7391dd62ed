// What Back returns to. The browser cannot restore a page whose content comes after it.

history.scrollRestoration = "manual";

/** Add to what this entry of the tab's history holds. */
export function keepForBack(fields) {
  try {
    history.replaceState({ ...history.state, ...fields }, "");
  } catch {
    // Browsers limit its size, and how often it changes. The page works on without it.
  }
}

const savePlace = () => keepForBack({ scrolled: scrollY });

/** Call once the content is there. */
export function returnToPlace() {
  if (history.state?.scrolled) scrollTo(0, history.state.scrolled);
}

/** Scroll a list, and not the page, until its current item shows. */
export function revealCurrent(list) {
  const item = list.querySelector("[aria-current]")?.getBoundingClientRect();
  if (!item) return;
  const box = list.getBoundingClientRect();
  const beyond = (start, end) =>
    Math.min(item[start] - box[start], Math.max(0, item[end] - box[end]));
  list.scrollBy(beyond("left", "right"), beyond("top", "bottom"));
}

addEventListener("click", savePlace, { capture: true });
addEventListener("scrollend", savePlace);

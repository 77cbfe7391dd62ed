// The reader's place in the results. The browser cannot restore it, as they come after the page.

history.scrollRestoration = "manual";

const savePlace = () => history.replaceState({ scrolled: scrollY }, "");

/** Call once the results are there. */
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

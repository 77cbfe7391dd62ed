// Building the page. Strings only ever become text nodes or attribute values, never markup.

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** Make an element: `el("p.quiet", { onclick, title }, "text", child)`. */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

/** Replace what an element holds. */
export function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

/** Offer `[value, label]` pairs in a select, with `chosen` selected if it is among them. */
export function fillSelect(select, options, chosen) {
  fill(
    select,
    options.map(([value, label]) => el("option", { value }, label)),
  );
  if (options.some(([value]) => value === chosen)) select.value = chosen;
}

/** The content of a datalist. */
export const optionsOf = (values) => [...values].map((value) => el("option", { value }));

/** Say something to screen readers. */
export function announce(message) {
  byId("announcer").textContent = message;
}

/** Whether a key press is meant for a field, a dialog or the browser, and so is no shortcut. */
export function isTyping(event) {
  const held = event.ctrlKey || event.metaKey || event.altKey;
  return held || Boolean(event.target.closest("input, textarea, select, dialog"));
}

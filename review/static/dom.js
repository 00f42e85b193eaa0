/** Builds elements. Strings always become text nodes, so nothing a user or model wrote can run. */

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("aria-") && typeof value === "boolean") element.setAttribute(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return show(element, children);
}

/** Replace an element's children. Arrays are flattened; null, false and "" are left out. */
export function show(element, ...children) {
  element.replaceChildren(...children.flat(9).filter((c) => c != null && c !== false && c !== ""));
  return element;
}

/** `h("button.rg-btn", {onclick}, "Save")` */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  return fill(element, attributes, children);
}

export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export const badge = (text, tone = "") => h("span.rg-badge", { "data-tone": tone }, text);
export const keycap = (text) => h("kbd.rg-key", null, text);
export const percent = (share) => (share == null ? "–" : `${(100 * share).toFixed(1)}%`);
export const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value ?? null));

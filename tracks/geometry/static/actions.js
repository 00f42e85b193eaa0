/** The editor of an action program: a card of fields for each action. */
import { h, show } from "../../static/dom.js";

const POINT = /\p{L}['′\d_]*/gu;
const HINTS = { name: "A", names: "AB", pairs: "AB, CD" };
const EXAMPLES = {
  angle: "ABC",
  circle: "O",
  circles: "O P",
  fraction: "0.5",
  relation: '{"type": "parallel", "lines": [["A", "B"], ["C", "D"]]}',
  side: "minor",
  which: "first",
};

const readNames = (text) => (/[\s,]/.test(text) ? text.split(/[\s,]+/).filter(Boolean) : (text.match(POINT) ?? []));
const writeNames = (names) => names.join(readNames(names.join("")).length === names.length ? "" : " ");

function read(text, shape) {
  if (shape === "names") return readNames(text);
  if (shape === "pairs") return text.split(text.includes(",") ? "," : /\s+/).map((part) => readNames(part.trim()));
  try {
    return shape === "json" ? JSON.parse(text) : text;
  } catch {
    return text; // The server then says what the field should be.
  }
}

function write(value) {
  if (value == null || typeof value === "string") return value ?? "";
  if (!Array.isArray(value)) return JSON.stringify(value);
  return value.every(Array.isArray) ? value.map(writeNames).join(", ") : writeNames(value);
}

/** Edits `actions` in place, and calls `changed` after each edit. */
export function actionEditor(forms, actions, changed) {
  const element = h(".rg-studio-actions");

  function field(action, { name, shape, required }) {
    function oninput(event) {
      const text = event.target.value.trim();
      if (text) action[name] = read(text, shape);
      else delete action[name];
      changed();
    }
    const placeholder = EXAMPLES[name] ?? (required ? HINTS[shape] : "");
    return h("label", { "data-shape": shape, "data-required": required }, name.replace("_", " "),
      h("input.rg-input", { name, value: write(action[name]), placeholder, spellcheck: "false", oninput }));
  }

  function card(action, index) {
    const known = forms[action?.type]?.fields ?? [];
    const unknown = Object.keys(action ?? {}).filter((name) => !["id", "type", ...known.map((f) => f.name)].includes(name));
    const button = (text, label, disabled, change) =>
      h("button.rg-btn", { "aria-label": label, title: label, disabled, onclick: () => (change(), draw(), changed()) }, text);
    return h(".rg-studio-action", null,
      h(".rg-row", { title: forms[action?.type]?.about },
        h("span.rg-muted", null, write(action?.id)),
        h("strong", null, write(action?.type).replaceAll("_", " ")),
        h("span.rg-geo-spacer"),
        button("↑", "Move up", index === 0, () => actions.splice(index - 1, 0, ...actions.splice(index, 1))),
        button("✕", "Remove the action", false, () => actions.splice(index, 1))),
      h(".rg-studio-fields", null, [...known, ...unknown.map((name) => ({ name, shape: "json" }))].map((f) => field(action, f))),
      h(".rg-text.rg-geo-refusal"));
  }

  function add(event) {
    let number = actions.length + 1;
    while (actions.some((action) => action?.id === `a${number}`)) number += 1;
    actions.push({ id: `a${number}`, type: event.target.value });
    draw();
    changed();
    [...element.querySelectorAll(".rg-studio-action")].at(-1).querySelector("input")?.focus();
  }

  const draw = () => show(element,
    actions.map(card),
    h("select.rg-input", { "aria-label": "Add an action", onchange: add },
      h("option", { value: "" }, "Add an action…"),
      Object.entries(forms).map(([type, { about }]) => h("option", { value: type, title: about }, type.replaceAll("_", " ")))));

  /** Colour each card by what happened to its step. */
  function mark(steps) {
    element.querySelectorAll(".rg-studio-action").forEach((box, index) => {
      box.dataset.tone = { passed: "good", refused: "bad" }[steps[index]?.status] ?? "";
      box.lastChild.textContent = steps[index]?.message ?? "";
    });
  }

  draw();
  return { element, mark };
}

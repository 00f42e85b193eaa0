/** An agent's transcript: step through it, search it, mark where it went wrong, see a trial that passed. */
/** @import { Transcript, ViewContext } from "../desk/types" */
import { call } from "../api.js";
import { h, keycap, show } from "../dom.js";
import { searchBox } from "./search.js";
import { turnOf } from "./turns.js";

/** It stays open from case to case. */
let comparing = false;

/**
 * @param {Transcript} data
 * @param {boolean} source
 */
const turnsOf = ({ turns }, source) =>
  h(
    ".rg-scroll.rg-turns",
    null,
    turns.map((turn) => turnOf(turn, source)),
  );

/**
 * @param {string} subject
 * @param {boolean} source
 */
function passingTrial(subject, source) {
  const heading = h("h4", null, "Loading the trial that passed…");
  const element = h("section.rg-passing", { "aria-label": "A trial that passed" }, heading);
  call("transcript", { subject }).then(
    (data) => {
      const turns = turnsOf(data, source);
      // Only the steps of the case itself can be marked.
      for (const step of turns.querySelectorAll("[data-step]")) step.removeAttribute("data-step");
      for (const button of turns.querySelectorAll("button")) button.inert = true;
      show(element, show(heading, `Trial ${data.repeat + 1}, which passed`), turns);
    },
    (error) => show(heading, error.message),
  );
  return element;
}

/**
 * @param {{data: Transcript}} evidence
 * @param {ViewContext} context
 */
export default function transcript({ data }, context) {
  const own = turnsOf(data, context.source);
  const panes = h(".rg-trials", null, own);
  const steps = /** @type {HTMLElement[]} */ ([...own.querySelectorAll("[data-step]")]);
  const stepOf = (/** @type {Element | null} */ element) =>
    /** @type {HTMLElement | undefined} */ (element?.closest("[data-step]") ?? undefined);
  const numbered = (/** @type {number | null} */ step) =>
    steps.find((one) => Number(one.dataset.step) === step);
  /** @type {HTMLElement | undefined} */
  let current;

  /** @param {HTMLElement | undefined} step */
  function select(step, scroll = true) {
    if (!step) return;
    current?.removeAttribute("aria-current");
    current = step;
    step.setAttribute("aria-current", "step");
    const [frame, box] = [own.getBoundingClientRect(), step.getBoundingClientRect()];
    if (scroll && (box.top < frame.top || box.bottom > frame.bottom)) {
      own.scrollTop += box.top - frame.top - Math.max(8, (frame.height - box.height) / 2);
    }
  }

  /** @param {number} by */
  const move = (by) => select(current ? steps[steps.indexOf(current) + by] : steps.at(by > 0 ? 0 : -1));
  const markWrong = () => (current ? context.markStep(Number(current.dataset.step)) : move(1));

  function unfold() {
    const fold = current?.querySelector("details");
    if (fold) fold.open = !fold.open;
  }

  /** @param {boolean} shown */
  function compare(shown) {
    comparing = shown;
    toggle.setAttribute("aria-pressed", String(shown));
    panes.querySelector(".rg-passing")?.remove();
    if (shown && data.passing) panes.append(passingTrial(data.passing, context.source));
  }

  own.onclick = (/** @type {MouseEvent} */ event) => {
    const target = /** @type {Element} */ (event.target);
    select(stepOf(target), false);
    if (target.matches(".rg-step-number")) markWrong();
  };
  const search = searchBox(own, (element) => select(stepOf(element), false));
  const toggle = h("button.rg-btn", { onclick: () => compare(!comparing) }, keycap("X"), "Passing trial");
  const keys = {
    arrowdown: () => move(1),
    arrowup: () => move(-1),
    "]": () => move(1),
    "[": () => move(-1),
    " ": unfold,
    w: markWrong,
    "/": search.focus,
    ...(data.passing ? { x: () => compare(!comparing) } : {}),
  };
  for (const [key, action] of Object.entries(keys)) context.bindKey(key, action);
  context.watch({
    shown: () => select(numbered(context.markedStep())),
    changed() {
      const wrong = numbered(context.markedStep());
      for (const step of steps) step.toggleAttribute("data-wrong", step === wrong);
    },
    sought: (step) => select(numbered(step)),
  });
  compare(comparing);
  return h(
    ".rg-transcript",
    null,
    panes,
    h(
      "footer",
      null,
      search.element,
      h("span.rg-hint", null, keycap("↑"), keycap("↓"), "Step", keycap("Space"), "Unfold"),
      h("button.rg-btn", { onclick: markWrong }, keycap("W"), "First wrong step"),
      data.passing && toggle,
    ),
  );
}

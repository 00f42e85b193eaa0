/** What a scoring error can change when no answer is marked. The next key chooses. */
/** @import { Detail } from "./labelling.js" */
/** @import { Case } from "./types" */
import { h, keycap } from "../dom.js";

/** @typedef {{keys: string[], text: string, detail: Detail, tone?: string}} Remedy */

/**
 * @param {Case} shown
 * @returns {Remedy[]}
 */
export function remedies({ outcome, credit }) {
  const graded = credit != null;
  /** @type {(name: string, keys: string[], full: number) => Remedy} */
  const verdict = (name, keys, full) => ({
    keys: (name === "correct") !== (outcome === "correct") ? ["Enter", ...keys] : keys,
    text: name === "correct" ? "Correct" : "Wrong",
    detail: { outcome: name, credit: graded ? full : undefined },
    tone: name,
  });
  const tenths = Array.from({ length: 10 }, (_, n) => ({
    keys: [String(n)],
    text: "",
    detail: { credit: n / 10 },
  }));
  const none = { keys: ["0"], text: "No answer was given", detail: { marked: [""] } };
  /** @type {Remedy[]} */
  const all = [verdict("correct", ["+", "="], 1), verdict("wrong", ["-"], 0), ...(graded ? tenths : [none])];
  return all.filter(({ tone }) => graded || tone !== outcome);
}

/**
 * Stands in for the row of causes.
 * @param {Case} shown
 * @param {(detail: Detail) => void} choose
 * @param {() => void} cancel
 */
export function overturnBar(shown, choose, cancel) {
  const pickable = shown.kind === "choice" || shown.kind === "yes_no";
  const question =
    shown.credit != null ? "It deserves" : pickable ? "Mark the model's answer, or" : "The answer is really";
  return h(
    ".rg-overturn",
    { role: "group", "aria-label": "What the scoring error changes" },
    h("strong", null, question),
    remedies(shown).map(({ keys, text, detail, tone }) =>
      h(
        "button.rg-btn",
        { "data-tone": tone, "aria-label": text || `Credit ${detail.credit}`, onclick: () => choose(detail) },
        keycap(keys[0]),
        text,
      ),
    ),
    shown.credit != null && h("span.rg-hint", null, "tenths of the credit"),
    !pickable && shown.credit == null && h("span.rg-hint", null, keycap("K"), "types the model's answer"),
    h("button.rg-btn.rg-cancel", { onclick: cancel }, keycap("Esc"), "Cancel"),
  );
}

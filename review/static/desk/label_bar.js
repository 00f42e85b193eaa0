/** Below the case: the causes, the suggestion, and the label just given. */
import { badge, h, keycap } from "../dom.js";
import { tagButtons } from "./dialogs.js";

const button = (key, text, onclick, extra) => h("button.rg-btn", { onclick, ...extra }, keycap(key), text);

export const causeButtons = (guidelines, chosen, suggested, label) =>
  guidelines.map(({ cause, key, title, effect }) =>
    h("button.rg-btn.rg-cause", {
      "data-tone": cause, "data-cause": cause, "data-suggested": cause === suggested,
      "aria-pressed": cause === chosen, title: effect, onclick: () => label(cause),
    }, keycap(key.toUpperCase()), title));

export function suggestionLine(finding, titles, accept) {
  const marked = finding.cause === "scoring_error" ? [finding.answer].filter(Boolean) : finding.keys;
  const effect = finding.cause === "scoring_error" ? "answer" : "key";
  const proposal = marked.length ? `, ${effect} ${marked.join(" or ")}` : finding.cause === "question_defect" ? ", drop it" : "";
  return h("button.rg-suggestion", { "data-tone": finding.cause, onclick: accept, title: finding.message },
    h("span", null, "Suggested: ", h("strong", null, titles[finding.cause]), proposal), keycap("Enter"));
}

/** The latest label, with its cause's tags one click away. */
export function lastLabel({ label, id }, guidelines, saved, toggleTag) {
  const { title, tags } = guidelines.find(({ cause }) => cause === label.cause);
  const marked = label.marked.filter(Boolean).join(", ");
  const effect = { question_defect: marked ? `key ${marked}` : "dropped", scoring_error: marked ? `answer ${marked}` : "no answer marked" };
  return [
    h("span.rg-case-id", { title: id }, id), badge(title, label.cause),
    h("span.rg-muted", null, effect[label.cause]),
    !saved && badge("not saved yet", "warn"),
    tagButtons(tags, label.tags, label.cause, toggleTag),
  ];
}

export const toolButtons = (session, actions) => [
  button("Z", "Undo", actions.undo, { disabled: !session.last }),
  button("←", "Back", actions.back, { disabled: session.position === 0 }),
  button("→", session.standing.mine || session.position + 1 < session.trail.length ? "Next" : "Skip", actions.forward, { disabled: !session.case }),
  button("I", "Guidelines", actions.guidelines),
  button("?", "Keys", actions.keys),
];

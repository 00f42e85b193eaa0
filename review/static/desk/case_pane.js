/** The right pane: the question, its options with the key and the answer, the response, findings. */
import { badge, h, keycap } from "../dom.js";
import { highlighted } from "../evidence/passage.js";

const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
/** Later letters are other keys, so their options take Shift. */
const PLAIN_MARKS = 10;

/** The answers that can be picked, in order; none for a number or a text. */
export function choicesOf(shown) {
  /** @type {string[]} */
  const texts = { yes_no: ["Yes", "No"], choice: shown.options }[shown.kind] ?? [];
  return texts.map((text, n) =>
    ({ text, letter: LETTERS[n], shifted: n >= PLAIN_MARKS, value: shown.kind === "choice" ? LETTERS[n] : text.toLowerCase() }));
}

/** The first failed check that names a cause. */
export const suggestionOf = (shown) => shown?.findings.find((f) => f.status === "failed" && f.cause);

export const spaced = (name) => name.replaceAll("_", " ");

function outcomeOf(shown, standing) {
  if (standing.outcome) return standing.outcome;
  if (standing.verdict === "drop") return "dropped";
  if (!standing.keys?.length || !shown.answer) return shown.outcome;
  return standing.keys.includes(shown.answer) ? "correct" : "wrong";
}

function heading(shown, standing) {
  const outcome = outcomeOf(shown, standing);
  return h(".rg-case-head", null,
    h("span.rg-case-id", { title: shown.id }, shown.id),
    shown.outcome && outcome !== shown.outcome && [badge(shown.outcome), "→"],
    outcome ? badge(outcome, outcome) : badge("not attempted"),
    standing.verdict === "disputed" && badge("disputed", "disputed"),
    shown.repeat > 0 && badge(`repeat ${shown.repeat + 1}`),
    h("span.rg-case-group", null, spaced(shown.tags.group ?? "")));
}

function marks(value, shown, standing, marked) {
  const corrected = standing.keys?.length > 0;
  const isKey = (corrected ? standing.keys : shown.source_keys).includes(value);
  const total = Object.values(shown.tally ?? {}).reduce((sum, count) => sum + count, 0);
  const visual = shown.references.visual ?? [];
  return [
    total > 2 && shown.tally[value] &&
      h("span.rg-tally", { title: "Answers over all runs" }, `${shown.tally[value]}/${total}`),
    marked.includes(value) && badge("your mark", "accent"),
    corrected && !isKey && shown.source_keys.includes(value) && h("s.rg-tally", null, "old key"),
    visual.includes(value) && shown.references.dataset?.length > 0 && badge("by boxes", "info"),
    isKey && badge(corrected ? "corrected key" : "key", "good"),
    shown.answer === value && badge("model", isKey ? "good" : "bad"),
  ];
}

function answers(shown, standing, marked, actions) {
  const choices = choicesOf(shown);
  const keys = standing.keys?.length ? standing.keys : shown.source_keys;
  const strays = keys.filter((key) => !choices.some(({ value }) => value === key));
  return h(".rg-options", null,
    choices.map(({ value, text, letter, shifted }) =>
      h("button.rg-option", {
        "data-value": value,
        "data-tone": keys.includes(value) ? "good" : shown.answer === value ? "bad" : null,
        "aria-pressed": marked.includes(value),
        title: "Mark as the corrected key, or as the answer the model really gave",
        onclick: () => actions.mark(value),
      }, keycap(shifted ? `⇧${letter}` : letter), h("span.rg-text", null, text), marks(value, shown, standing, marked))),
    (strays.length > 0 || !choices.length) && h(".rg-option", { "data-tone": "good" },
      h("span.rg-text", null, strays.join("  or  ") || "none"),
      badge(standing.keys?.length ? "corrected key" : "key", "good")),
    !choices.length && shown.outcome && h(".rg-option", { "data-tone": outcomeOf(shown, standing) },
      h("span.rg-text", null, shown.answer ?? "no answer"), badge("model", outcomeOf(shown, standing))));
}

function findings(shown, suggest, actions) {
  const visible = shown.findings.filter((finding) => suggest || !finding.cause);
  const alarming = visible.filter(({ status }) => status === "failed" || status === "error");
  const passed = visible.filter(({ status }) => status === "passed");
  return [
    alarming.map((finding) =>
      h(".rg-finding", null, badge(spaced(finding.check), finding.status === "error" ? "bad" : "warn"), " ",
        finding.message, " ",
        finding.evidence && h("button.rg-link", { onclick: () => actions.showEvidence(finding.evidence) }, "Show"))),
    passed.length > 0 && h(".rg-finding.rg-muted", { title: passed.map((f) => `${f.check}: ${f.message}`).join("\n") },
      `✓ ${[...new Set(passed.map((finding) => spaced(finding.check)))].join(", ")}`),
  ];
}

function opinion(label, titles) {
  const role = label.by_model ? " (model-labelled)" : label.adjudication ? " (adjudicator)" : "";
  return h(".rg-finding", null, badge(titles[label.cause], label.cause), ` ${label.reviewer}${role}`,
    label.marked.length > 0 && ` · ${label.marked.join(", ")}`, label.note && ` · ${label.note}`);
}

export function casePane(shown, standing, { marked, suggest, titles, responseElsewhere }, actions) {
  const response = shown.error ?? shown.response;
  const notes = [
    shown.outcome === "unsupported" && h(".rg-finding", null, badge("not eligible"), " ", shown.unsupported),
    findings(shown, suggest, actions),
    standing.ruled_by && h(".rg-finding", null, badge("ruling", "accent"), " ", standing.mine?.adjudication
      ? "This is your ruling. A note or tag leaves it standing; another cause rules again."
      : `${standing.ruled_by} has ruled on this question. Other labels don't change its key.`),
    (standing.others ?? []).map((label) => opinion(label, titles)),
  ].flat(2).filter(Boolean);
  return [
    heading(shown, standing),
    h(".rg-asked", null, h(".rg-question.rg-text", null, shown.question), answers(shown, standing, marked, actions)),
    response != null && (!responseElsewhere || shown.error) && h(".rg-response", null,
      h("h4", null, shown.error ? "The call failed" : "Response"),
      h(".rg-text", null, response ? highlighted(response, !shown.error && shown.span) : h("i.rg-muted", null, "empty"))),
    notes.length > 0 && h(".rg-findings", null, notes),
  ];
}

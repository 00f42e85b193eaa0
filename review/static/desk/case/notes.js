/** What the checks found, and what other people said. */
/** @import { Actions } from "../actions.js" */
/** @import { Labelling } from "../labelling.js" */
/** @import { Case, Finding, Label, Standing } from "../types" */
import { badge, h } from "../../dom.js";
import { correction } from "../label_bar.js";
import { spaced } from "./question.js";

/**
 * The first failed check that names a cause.
 * @param {Case | undefined} shown
 */
export const suggestionOf = (shown) => shown?.findings.find((f) => f.status === "failed" && f.cause);

/** @param {unknown[]} content */
const note = (...content) => h(".rg-finding", null, content);

/**
 * @param {Finding[]} visible
 * @param {Actions} actions
 */
function findings(visible, actions) {
  const alarming = visible.filter(({ status }) => status === "failed" || status === "error");
  const passed = visible.filter(({ status }) => status === "passed");
  const names = [...new Set(passed.map(({ check }) => spaced(check)))].join(", ");
  const title = passed.map(({ check, message }) => `${check}: ${message}`).join("\n");
  return [
    alarming.map(({ check, status, message, evidence }) =>
      note(
        badge(spaced(check), status === "error" ? "bad" : "warn"),
        ` ${message} `,
        evidence && h("button.rg-link", { onclick: () => actions.showEvidence(evidence) }, "Show"),
      ),
    ),
    names && h(".rg-finding.rg-muted", { title }, `✓ ${names}`),
  ];
}

/**
 * @param {Label} label
 * @param {Labelling} labelling
 */
function opinion(label, labelling) {
  const cause = labelling.cause(label.cause);
  const role = label.by_model ? " (model-labelled)" : label.adjudication ? " (adjudicator)" : "";
  const said = [label.reviewer + role, correction(label, cause), ...label.tags, label.note];
  return note(badge(cause?.title ?? label.cause, cause?.tone), ` ${said.filter(Boolean).join(" · ")}`);
}

/**
 * @param {Case} shown
 * @param {Standing} standing
 * @param {boolean} suggest
 * @param {Labelling} labelling
 * @param {Actions} actions
 */
export function notes(shown, { mine, others = [], ruled_by }, suggest, labelling, actions) {
  const ruling = mine?.adjudication
    ? "This is your ruling. A note or tag leaves it standing; another cause rules again."
    : `${ruled_by} has ruled on this question. Other labels don't change its key.`;
  return [
    shown.outcome === "unsupported" && note(badge("not eligible"), " ", shown.unsupported),
    findings(
      shown.findings.filter((finding) => suggest || !finding.cause),
      actions,
    ),
    ruled_by && note(badge("ruling", "accent"), " ", ruling),
    others.map((label) => opinion(label, labelling)),
  ];
}

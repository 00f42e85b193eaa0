/** What all the runs of a shared queue answered, grouped. No run is named. */
/** @import { AllAnswers, ViewContext } from "../desk/types" */
import { badge, h } from "../dom.js";

/**
 * @param {string} selector
 * @param {string} innerHTML
 */
const typeset = (selector, innerHTML) => Object.assign(h(selector), { innerHTML });

/**
 * @param {{data: AllAnswers}} evidence
 * @param {{case: ViewContext["case"] & {subject: string}}} context
 */
export default function allAnswers({ data: { total, groups } }, { case: shown }) {
  const rest = total - groups.reduce((sum, { count }) => sum + count, 0);
  const cards = groups.map(({ answer, html, outcome, count, subject, response }) =>
    h(
      "article.rg-answer-group",
      { "data-tone": outcome, "aria-current": subject === shown.subject },
      h(
        "header",
        null,
        h("strong", null, `${count} of ${total}`),
        answer ? typeset("span.rg-text", html) : h("i.rg-text", null, "No answer"),
        badge(`scored ${outcome}`, outcome),
        subject === shown.subject
          ? h("span.rg-muted", null, "this case")
          : h("a", { "data-open-case": subject, tabindex: 0, title: "Label this answer too" }, "Open"),
      ),
      h("span.rg-bar", { "data-tone": outcome }, h("i", { style: `width:${(100 * count) / total}%` })),
      response && typeset(".rg-answer-example", response),
    ),
  );
  const note = "A question defect counts for every run. Any other cause is about this case's answer.";
  return h(
    ".rg-scroll.rg-all-answers",
    null,
    cards,
    h("p.rg-muted", null, rest > 0 && `And ${rest} with rarer answers. `, note),
  );
}

/** data: {steps: [{title, text, status?}]}; a status is a tone, such as passed or failed. */
import { badge, h } from "../dom.js";

export default ({ data }) =>
  h(".rg-scroll", null, (data.steps ?? []).map((step, n) =>
    h(".rg-trace-step", { "data-tone": step.status ?? "accent" },
      h("span.rg-trace-number", null, String(n + 1)),
      h("div", null,
        h(".rg-row", null, h("strong.rg-text", null, step.title), step.status && badge(step.status, step.status)),
        h(".rg-text.rg-muted", null, step.text)))));

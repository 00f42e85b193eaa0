/** data: {steps: [{title, text, status?}]}; a status is a tone, such as passed or failed. */
import { badge, h } from "../dom.js";

export default ({ data }) =>
  h(".rg-scroll.rg-stack", null, (data.steps ?? []).map((step, n) =>
    h("div", null,
      h(".rg-row", null, h("strong", null, `${n + 1}. ${step.title ?? ""}`), step.status && badge(step.status, step.status)),
      h(".rg-text.rg-muted", null, step.text))));

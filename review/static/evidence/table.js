/** data: {columns: [name], rows: [[cell]]}; a cell is any value, or {text, tone} for a badge. */
import { asText, badge, h } from "../dom.js";

const cell = (value) =>
  h("td.rg-text", null, value?.tone === undefined ? asText(value ?? "") : badge(value.text, value.tone));

export default ({ data }) =>
  h(".rg-scroll", null,
    h("table.rg-table", null,
      h("thead", null, h("tr", null, (data.columns ?? []).map((name) => h("th", null, name)))),
      h("tbody", null, (data.rows ?? []).map((row) => h("tr", null, row.map(cell))))));

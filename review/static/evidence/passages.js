/** What was retrieved, in rank order, and the gold passages that were not. */
/** @import { Card, Retrieval } from "../desk/types" */
import { badge, h } from "../dom.js";

/**
 * @param {Card} passage
 * @param {string} rank
 * @param {string | null} tone
 */
function card({ id, html, gold }, rank, tone) {
  const text = Object.assign(h(".rg-text"), { innerHTML: html });
  const names = gold.filter((name) => name && name !== id).join(", ");
  return h(
    "article.rg-passage",
    { "data-tone": tone },
    h("span.rg-passage-rank", null, rank),
    h(
      "div",
      null,
      (id || gold.length > 0) &&
        h(
          "header",
          null,
          gold.length > 0 && badge(names ? `gold: ${names}` : "gold", "good"),
          h("span", null, id),
        ),
      text,
    ),
  );
}

/** @param {{data: Retrieval}} evidence */
export default function passages({ data: { ranked, missed, gold, compared } }) {
  const found = gold > 0 && compared && ` · ${gold - missed.length} of ${gold} gold`;
  return h(
    ".rg-scroll.rg-passages",
    null,
    missed.length > 0 &&
      h(
        "section.rg-missed",
        null,
        h("h4", null, compared ? "Gold, never retrieved" : "Gold"),
        missed.map((passage) => card(passage, compared ? "✕" : "★", compared ? "bad" : "good")),
      ),
    h("h4", { title: "The key's words are marked" }, `${ranked.length} retrieved`, found),
    ranked.map((passage, n) => card(passage, String(n + 1), passage.gold.length ? "good" : null)),
  );
}

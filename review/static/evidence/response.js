/** The model's response, with the span that was read highlighted. */
/** @import { ViewContext } from "../desk/types" */
import { h } from "../dom.js";
import { openAtAnswer, prose } from "./prose.js";

/** A longer span is tinted more lightly, to stay easy to read. */
const WIDE_SPAN = 100;

/**
 * @param {unknown} _
 * @param {Pick<ViewContext, "case" | "source"> & Partial<ViewContext>} context
 */
export default function response(_, { case: { response: text, span, error, html }, source, watch }) {
  const nothing = h("i.rg-muted", null, "The response is empty.");
  watch?.({ shown: () => openAtAnswer(element) });
  const element = h(
    ".rg-scroll.rg-said",
    { "data-wide-span": Boolean(span && span[1] - span[0] > WIDE_SPAN) },
    error && h("p.rg-notice.rg-text", { "data-tone": "bad" }, `The call failed: ${error}`),
    html.thinking && prose(html.thinking, "", false),
    text ? prose(html.response, text, source, span) : !error && nothing,
  );
  return element;
}

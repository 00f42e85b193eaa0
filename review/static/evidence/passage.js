/** data: {text, span?: [start, end]}; the span counts code points and is highlighted. */
import { h } from "../dom.js";

export function highlighted(text, span) {
  if (!span) return [text];
  const characters = Array.from(text);
  const part = (start, end) => characters.slice(start, end).join("");
  return [part(0, span[0]), h("mark.rg-mark", null, part(...span)), part(span[1])];
}

export default ({ data }) => h(".rg-scroll.rg-text", null, highlighted(data.text ?? "", data.span));

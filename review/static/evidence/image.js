/** Pictures, in `media`. */
import { mediaUrl } from "../api.js";
import { h } from "../dom.js";

export default (evidence) =>
  h(".rg-pictures", null, evidence.media.map((m) => h("img", { src: mediaUrl(m), alt: evidence.title })));

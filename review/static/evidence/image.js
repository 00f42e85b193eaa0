/** Pictures, in `media`. With `data.spatial` (a BoxGraph of core/spatial), boxes and graphs too. */
import { mediaUrl } from "../api.js";
import { h } from "../dom.js";
import spatial from "./spatial.js";

export default (evidence, context) =>
  evidence.data?.spatial && evidence.media.length
    ? spatial(evidence, context)
    : h(".rg-pictures", null, evidence.media.map((m) => h("img", { src: mediaUrl(m), alt: evidence.title })));

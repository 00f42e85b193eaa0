/** Pictures, in `media`. */
import { mediaUrl } from "../api.js";
import { h } from "../dom.js";
import { zoom, zoomable } from "./zoom.js";

export default (evidence, context) => {
  const urls = evidence.media.map(mediaUrl);
  context?.bindKey?.("o", () => zoom(urls));
  return h(".rg-pictures", { style: `--columns:${Math.ceil(Math.sqrt(urls.length))}` },
    urls.map((_, place) => h("figure", null, zoomable(urls, place), urls.length > 1 && h("figcaption", null, `image ${place + 1}`))));
};

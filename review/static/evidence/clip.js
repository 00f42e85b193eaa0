import { mediaUrl } from "../api.js";
import { h } from "../dom.js";

/**
 * A clip, where no track has more to show of it.
 * @param {{media: {digest: string, suffix: string}[]}} evidence
 */
export default function clip({ media }) {
  const players = media.slice(0, 1).map((one) => h("video", { src: mediaUrl(one), controls: true }));
  return h(".rg-pictures", null, players);
}

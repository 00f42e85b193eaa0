/**
 * media: the original, then the changed picture if there is one.
 * data: {labels?: [left, right], tries?: [{ok, scene, steps}]}, the tries of a construction.
 */
import { h, show } from "../../static/dom.js";
import { mend } from "./mend.js";
import { viewer } from "./viewer.js";

export default ({ media = [], data }, context) => {
  const element = h(".rg-sketch-holder");
  const pair = viewer({ bindKey: context.bindKey, mend: (actions) => mend(element, context.case, actions) });
  const [original, second] = media;
  pair.update({ original, second, labels: data.labels, tries: data.tries });
  return show(element, pair.element);
};

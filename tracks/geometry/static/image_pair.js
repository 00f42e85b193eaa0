/**
 * media: the original, then the changed picture if there is one.
 * data: {labels?: [left, right], tries?: [{ok, scene, steps}]}, the tries of a construction.
 */
import { handOver } from "./handoff.js";
import { viewer } from "./viewer.js";

export default ({ media = [], data }, context) => {
  const mend = (actions) => handOver({ uid: context.case.item, actions });
  const pair = viewer({ bindKey: context.bindKey, mend });
  const [original, second] = media;
  pair.update({ original, second, labels: data.labels, tries: data.tries });
  return pair.element;
};

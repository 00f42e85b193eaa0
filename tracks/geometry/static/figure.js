/** A geometry item's figure: its picture at once, then the editor with the figure to scale. */
/** @import { ViewContext } from "../../static/desk/types" */
import { h, show } from "../../static/dom.js";
import image from "../../static/evidence/image.js";
import { editor } from "./editor/index.js";
import { Work } from "./editor/work.js";

/** A reviewer who is passing through does not make the server solve every figure on the way. */
const SETTLE_MS = 150;

/** @param {{media: object[]}} evidence @param {ViewContext} context */
export default function figure(evidence, context) {
  const element = h(".rg-sketch-holder", null, image(evidence, context));
  const uid = context.case.item;
  setTimeout(async () => {
    // Without the server, the picture is all there is to show.
    const work = element.isConnected && (await Work.open(uid).catch(() => null));
    if (work) show(element, editor(work, { mode: "scale", inCase: context.case.subject }));
  }, SETTLE_MS);
  return element;
}

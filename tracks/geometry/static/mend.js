/** Puts the editor in the place of a case's construction, so that the queue stays where it is. */
import { h, show } from "../../static/dom.js";
import { editor } from "./editor/index.js";
import { Work } from "./editor/work.js";

/** @param {HTMLElement} holder @param {{item: string, subject: string}} shown @param {unknown[]} tried */
export async function mend(holder, { item, subject }, tried) {
  const [viewer] = holder.children;
  try {
    const work = await Work.open(item);
    if (!work.state.actions.length) await work.change(() => ({ actions: tried }));
    show(
      holder,
      editor(work, { mode: "construct", inCase: subject, tried, back: () => show(holder, viewer) }),
    );
  } catch (error) {
    viewer.append(
      h("p.rg-notice", { "data-tone": "bad", role: "status" }, /** @type {Error} */ (error).message),
    );
  }
}

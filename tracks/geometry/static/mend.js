/** Puts the editor in the place of a case's construction, so that the queue stays where it is. */
import { h, show } from "../../static/dom.js";
import { editor } from "./editor/index.js";
import { Work } from "./editor/work.js";

/** @param {HTMLElement} holder @param {string} uid @param {unknown[]} tried */
export async function mend(holder, uid, tried) {
  const [viewer] = holder.children;
  try {
    const work = await Work.open(uid);
    if (!work.state.actions.length) await work.change(() => ({ actions: tried }));
    show(holder, editor(work, { mode: "construct", inCase: true, tried, back: () => show(holder, viewer) }));
  } catch (error) {
    viewer.append(
      h("p.rg-notice", { "data-tone": "bad", role: "status" }, /** @type {Error} */ (error).message),
    );
  }
}

/** The mode that checks the question: the printed figure beside the one that its givens fix. */
/** @import { Mode, Verdict } from "./types" */
/** @import { Work } from "./work.js" */
import { badge, h, show, svg } from "../../../static/dom.js";
import { camera, pictureBox, pictureLayer, sceneLayer } from "../stage.js";
import { same } from "./work.js";

const TYPING_MS = 350;
const STATUSES = {
  confirmed: ["Key confirmed", "good"],
  contradicted: ["Key in doubt", "bad"],
  not_fixed: ["Not fixed", "warn"],
  inconsistent: ["Givens conflict", "bad"],
  unsupported: ["Not checked", ""],
};
const EXAMPLE =
  "One a line, such as\nAB = 5\n∠ABC = 2x + 3, or angle ABC = 2x + 3\nAB ⊥ CD, or AB perp CD\nFind x";

/** The picture, with the names that the givens use and it does not print. */
function printed(/** @type {Work} */ work) {
  const { picture } = work.problem;
  const size = Math.max(picture.width, picture.height) / 22;
  const unprinted = Object.entries(work.view.points).filter(([, point]) => !point.named && !point.made);
  const names = unprinted.map(([name, { x, y }]) => [
    svg("circle", { cx: x, cy: y, r: size / 6 }),
    svg("text", { x: x + size / 4, y: y - size / 4, "font-size": size, "stroke-width": size / 4 }, name),
  ]);
  const layer = work.view.scene.frame && svg("g", { class: "rg-sketch-names" }, names);
  const pane = camera().pane(pictureBox(picture), "As printed", pictureLayer(picture), layer);
  return h("figure", null, pane, h("figcaption", null, "As printed"));
}

/** @param {Work} work @returns {Mode} */
export function scale(work) {
  const [stage, said] = [h(".rg-geo-stage"), h(".rg-sketch-verdict.rg-text", { "aria-live": "polite" })];
  const lines = () => box.value.split("\n").flatMap((/** @type {string} */ line) => line.trim() || []);
  /** @type {number | undefined} */
  let timer;
  let typing = 0;
  let solvedFor = "";

  async function send() {
    clearTimeout(timer);
    const sent = typing;
    if (!sent) return;
    const givens = lines();
    const done = await work.change(() => ({ givens }), { box: "givens" });
    if (done && typing === sent) typing = 0;
  }

  const box = h("textarea.rg-input", {
    "aria-label": "Givens",
    placeholder: EXAMPLE,
    spellcheck: "false",
    onblur: send,
    oninput() {
      typing += 1;
      clearTimeout(timer);
      timer = setTimeout(send, TYPING_MS);
    },
  });

  function draw(/** @type {Verdict} */ { status, measured, reason, scene, errors }) {
    const caption = h("figcaption", null, measured ? `To scale: ${measured}` : "To scale");
    const solved = scene
      ? camera().pane(scene.box, "To scale", sceneLayer(scene))
      : h(".rg-sketch-blank", null, "These givens make no figure.");
    show(stage, printed(work), h("figure", null, solved, caption));
    const [title, tone] = STATUSES[status];
    show(
      said,
      h("p", null, badge(title, tone), " ", reason),
      errors.map(([line, error]) =>
        h("p.rg-geo-refusal", null, h("strong", null, line), ` is left out. ${error}`),
      ),
    );
  }

  async function update() {
    if (!typing && !same(lines(), work.view.givens) && document.activeElement !== box) {
      box.value = work.view.givens.join("\n");
    }
    const asked = JSON.stringify(work.state);
    if (asked === solvedFor) return;
    solvedFor = asked;
    if (!stage.firstChild) show(stage, printed(work), h("figure"));
    said.setAttribute("aria-busy", "true");
    /** @type {Verdict} */
    const verdict = await work
      .call("solve")
      .catch((error) => ({ status: "unsupported", reason: error.message, errors: [] }));
    if (asked !== solvedFor) return;
    said.removeAttribute("aria-busy");
    draw(verdict);
  }

  const givens = h("label", null, h("h4", null, "Givens. Correct one, and the figure is solved again."), box);
  return { element: h(".rg-sketch-scale", null, stage, h(".rg-sketch-givens", null, givens, said)), update };
}

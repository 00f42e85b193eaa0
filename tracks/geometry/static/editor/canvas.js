/** The figure to point at: a row of tools, the words that ask for the next click, and the picture. */
/** @import { Pick, Tool } from "./types" */
/** @import { Work } from "./work.js" */
import { h, show, svg } from "../../../static/dom.js";
import { camera, pictureLayer, sceneLayer, toScene } from "../stage.js";

const UNSURE = 0.6;
const DRAG_PX = 5;

/**
 * @param {Work} work
 * @param {Record<string, Tool>} tools
 * @param {{idle: string, outlined: boolean, use: (tool: string, picks: Pick[]) => unknown}} options
 *   `idle` is the hint while no tool is chosen. `outlined` shows the lines that the graph holds.
 */
export function canvas(work, tools, { idle, outlined, use }) {
  const lens = camera();
  const [row, hint, stage] = [h(".rg-sketch-tools"), h(".rg-sketch-hint"), h(".rg-geo-stage")];
  let tool = "";
  /** @type {Pick[]} */
  let picks = [];
  /** The first of the two points by which a line is being given. */
  let begun = "";

  const wanted = () => tools[tool]?.asks[picks.length] ?? ["", idle];

  function choose(/** @type {string} */ name) {
    [tool, picks, begun] = [name, [], ""];
    update();
  }

  /** @param {string} kind @param {string[]} names @param {[number, number]} at */
  function take(kind, names, at) {
    if (kind === "point" && wanted()[0].includes("line")) {
      const first = begun;
      begun = first ? "" : names[0];
      if (first && first !== names[0]) picks.push({ kind: "line", names: [first, names[0]], at });
    } else if (wanted()[0].includes(kind)) {
      begun = "";
      picks.push({ kind, names, at });
    }
    if (picks.length === tools[tool]?.asks.length) use(tool, picks.splice(0));
    update();
  }

  function drawPane() {
    const { scene, origin, zoom, points, lines, circles } = work.view;
    const size = Math.max(scene.box[2] - scene.box[0], scene.box[3] - scene.box[1]) / 52;
    const place = (/** @type {string} */ name) => ({
      x: (points[name].x - origin[0]) * zoom,
      y: (points[name].y - origin[1]) * zoom,
    });
    /** @type {(event: PointerEvent) => [number, number]} */
    const inGraph = (event) => {
      const { x, y } = toScene(pane, event);
      return [Number((x / zoom + origin[0]).toPrecision(5)), Number((y / zoom + origin[1]).toPrecision(5))];
    };
    /** @type {(kind: string, names: string[]) => object} */
    const target = (kind, names) => ({
      class: "rg-sketch-target",
      [`data-${kind}`]: names.join(""),
      "data-open": wanted()[0].includes(kind),
      "data-picked": picks.some((pick) => pick.kind === kind && String(pick.names) === String(names)),
      onpointerdown: (/** @type {Event} */ event) => wanted()[0].includes(kind) && event.stopPropagation(),
      onclick: (/** @type {PointerEvent} */ event) => take(kind, names, inGraph(event)),
    });

    function handle(/** @type {string} */ name) {
      const { x, y } = place(name);
      const { made, confidence } = points[name];
      /** @type {PointerEvent | undefined} */
      let pressed;
      let dragged = false;
      const group = svg(
        "g",
        {
          class: "rg-sketch-handle",
          "data-point": name,
          "data-made": made,
          "data-unsure": confidence < UNSURE,
          "data-picked": name === begun || picks.some((pick) => pick.names.includes(name)),
          transform: `translate(${x} ${y})`,
          onpointerdown(/** @type {PointerEvent} */ event) {
            event.stopPropagation();
            group.setPointerCapture(event.pointerId);
            pressed = event;
          },
          onpointermove(/** @type {PointerEvent} */ event) {
            if (!pressed || made) return;
            dragged ||= Math.hypot(event.x - pressed.x, event.y - pressed.y) > DRAG_PX;
            const at = toScene(pane, event);
            if (dragged) group.setAttribute("transform", `translate(${at.x} ${at.y})`);
          },
          onpointerup(/** @type {PointerEvent} */ event) {
            const [x, y] = inGraph(event);
            if (dragged) work.change(() => ({ edit: { do: "put", point: name, x, y } }));
            else if (pressed) take("point", [name], [x, y]);
            pressed = undefined;
          },
        },
        svg("circle", { r: made ? size * 0.7 : size }),
        !made && svg("text", { y: size * 0.42, "font-size": size * (name[1] ? 1 : 1.25) }, name),
      );
      return group;
    }

    lens.clear();
    const pane = lens.pane(
      scene.box,
      "The figure",
      scene.frame && pictureLayer(work.problem.picture),
      sceneLayer(scene),
      circles.map(([id, center, radius]) => {
        const { x, y } = place(center);
        return svg("circle", { cx: x, cy: y, r: radius * zoom, ...target("circle", [id]) });
      }),
      lines.map(([a, b]) => {
        const [from, to] = [place(a), place(b)];
        return svg("line", { x1: from.x, y1: from.y, x2: to.x, y2: to.y, ...target("line", [a, b]) });
      }),
      Object.keys(points).map(handle),
    );
    if (wanted()[0] === "spot") {
      pane.addEventListener("click", (/** @type {PointerEvent} */ event) => take("spot", [], inGraph(event)));
    }
    const caption =
      !scene.frame && h("figcaption", null, "Redrawn, since the points do not lie on the picture");
    show(stage, h("figure", { "data-outlined": outlined, "data-tool": tool }, pane, caption));
  }

  function update() {
    if (
      ![...picks.filter(({ kind }) => kind !== "circle").flatMap(({ names }) => names), begun].every(isThere)
    ) {
      [picks, begun] = [[], ""];
    }
    const buttons = Object.entries(tools).map(([name, { title }]) =>
      h(
        "button.rg-btn",
        { "aria-pressed": name === tool, onclick: () => choose(name === tool ? "" : name) },
        title,
      ),
    );
    const [kinds, words] = wanted();
    const asked = begun ? "Click the line's second point." : words;
    show(row, buttons);
    show(
      hint,
      asked,
      kinds.includes("line") && !begun && h("span.rg-muted", null, " Or click two of its points."),
    );
    drawPane();
  }

  const isThere = (/** @type {string} */ name) => !name || name in work.view.points;
  return { element: h(".rg-sketch-canvas", null, row, hint, stage), update, cancel: () => choose("") };
}

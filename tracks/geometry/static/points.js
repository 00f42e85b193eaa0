/** Correcting a figure's points: by dragging them on the picture, or in a table. */
import { h, svg } from "../../static/dom.js";
import { toScene } from "./stage.js";

const UNSURE = 0.6;
const rounded = (value) => Number(value.toPrecision(5));

function freeName(points) {
  const letter = [..."ABCDEFGHJKLMNPQRSTUVWXYZ"].find((name) => !(name in points));
  return letter ?? `P${Date.now() % 1e4}`;
}

/** Draw what the graph holds over the picture, with a handle on each point. */
export function addHandles(pane, { points, segments, circles, graph }, edit) {
  const size = Math.max(...graph.frame) / 45;
  const put = (point, { x, y }) => edit({ do: "put", point, at: [rounded(x), rounded(y)] });

  function handle([name, { x, y, confidence }]) {
    let at = null;
    const group = svg("g", {
      class: `rg-studio-handle${confidence < UNSURE ? " rg-studio-unsure" : ""}`,
      "data-point": name,
      transform: `translate(${x} ${y})`,
      onpointerdown(event) {
        event.stopPropagation();
        group.setPointerCapture(event.pointerId);
      },
      onpointermove(event) {
        if (!group.hasPointerCapture(event.pointerId)) return;
        at = toScene(pane, event);
        group.setAttribute("transform", `translate(${at.x} ${at.y})`);
      },
      onpointerup: () => at && put(name, at),
      ondblclick: (event) => event.stopPropagation(),
    }, svg("circle", { r: size }), svg("text", { y: size * 0.42, "font-size": size * 1.2 }, name));
    return group;
  }

  pane.addEventListener("dblclick", (event) => put(freeName(points), toScene(pane, event)));
  pane.append(
    svg("g", { class: "rg-studio-found", "stroke-width": size / 2.5 },
      segments.map(([a, b]) => svg("line", { x1: points[a].x, y1: points[a].y, x2: points[b].x, y2: points[b].y })),
      circles.map(([center, r]) => svg("circle", { cx: points[center].x, cy: points[center].y, r }))),
    ...Object.entries(points).map(handle));
}

export function pointTable({ points, segments }, edit) {
  function row([point, { x, y, source, confidence }]) {
    const cell = (label, value, change) =>
      h("td", null, h("input.rg-input", { "aria-label": `${label} of ${point}`, value, onchange: (event) => change(event.target.value.trim()) }));
    const put = (...at) => edit({ do: "put", point, at: at.map(Number) });
    const joined = (other) => segments.some((ends) => ends.includes(point) && ends.includes(other));
    return h("tr", null,
      cell("Name", point, (to) => edit({ do: "rename", point, to })),
      cell("x", rounded(x), (value) => put(value, y)),
      cell("y", rounded(y), (value) => put(x, value)),
      h("td", null, h("select.rg-input", { "aria-label": `Segments of ${point}`, onchange: (event) => edit({ do: "join", point, to: event.target.value }) },
        h("option", null, Object.keys(points).filter((other) => other !== point && joined(other)).join(" ") || "none"),
        Object.keys(points).filter((other) => other !== point).map((other) => h("option", { value: other }, `${joined(other) ? "Rub out" : "Draw"} ${point}${other}`)))),
      h("td.rg-muted", { title: source }, confidence < 1 || source === "perceived" ? `${Math.round(confidence * 100)}%` : source),
      h("td", null, h("button.rg-btn", { "aria-label": `Remove ${point}`, title: `Remove ${point}`, onclick: () => edit({ do: "remove", point }) }, "✕")));
  }
  return h("table.rg-table.rg-studio-points", null,
    h("thead", null, h("tr", null, ["Name", "x", "y", "Joined to", "Source", ""].map((name) => h("th", null, name)))),
    h("tbody", null, Object.entries(points).map(row)));
}

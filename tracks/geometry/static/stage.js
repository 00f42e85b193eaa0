/** Pictures and scenes as SVG panes that zoom and pan together. */
import { mediaUrl } from "../../static/api.js";
import { svg } from "../../static/dom.js";

const TAGS = ["path", "circle", "text"];
const ATTRIBUTES = /^(d|c?x|c?y|r|fill|stroke(-[a-z]+)?|font-(family|size)|text-anchor)$/;
const MOST_ZOOM = 12;

/** `picture` is a Media, or {url, width, height}. */
export const pictureLayer = (picture) =>
  svg("image", { href: picture.url ?? mediaUrl(picture), width: picture.width, height: picture.height });

export const pictureBox = (picture) => [0, 0, picture.width, picture.height];

/** A scene's shapes up to a step. A workspace may come from anywhere, so only plain paint passes. */
export const sceneLayer = (scene, upTo = Infinity) =>
  svg("g", { class: "rg-geo-shapes" }, scene.shapes
    .filter(({ step, tag }) => step <= upTo && TAGS.includes(tag))
    .map(({ tag, attributes, text, step }) => {
      const safe = Object.entries(attributes).filter(([name, value]) => ATTRIBUTES.test(name) && !/[(\\]/.test(value));
      return svg(tag, { ...Object.fromEntries(safe), "data-step": step }, text);
    }));

export const toScene = (pane, event) =>
  new DOMPoint(event.clientX, event.clientY).matrixTransform(pane.getScreenCTM().inverse());

/** One zoom and one centre, as shares of each pane's own box. */
export function camera() {
  let panes = [];
  const view = { zoom: 1, x: 0.5, y: 0.5 };

  function apply() {
    const half = 0.5 / view.zoom;
    view.x = Math.min(Math.max(view.x, half), 1 - half);
    view.y = Math.min(Math.max(view.y, half), 1 - half);
    for (const { pane, left, top, width, height } of panes) {
      const corner = [left + (view.x - half) * width, top + (view.y - half) * height];
      pane.setAttribute("viewBox", [...corner, width / view.zoom, height / view.zoom].join(" "));
      pane.classList.toggle("rg-geo-zoomed", view.zoom > 1);
    }
  }

  function zoomBy(factor, x = view.x, y = view.y) {
    const zoom = Math.min(Math.max(view.zoom * factor, 1), MOST_ZOOM);
    const kept = view.zoom / zoom;
    Object.assign(view, { zoom, x: x + (view.x - x) * kept, y: y + (view.y - y) * kept });
    apply();
  }

  function pane(box, label, ...layers) {
    const margin = 0.03 * Math.max(box[2] - box[0], box[3] - box[1]);
    const [left, top] = [box[0] - margin, box[1] - margin];
    const [width, height] = [box[2] + margin - left, box[3] + margin - top];
    let grabbed = null;
    const element = svg("svg", {
      class: "rg-geo-pane",
      role: "img",
      "aria-label": label,
      onwheel(event) {
        event.preventDefault();
        const at = toScene(element, event);
        zoomBy(event.deltaY < 0 ? 1.25 : 0.8, (at.x - left) / width, (at.y - top) / height);
      },
      onpointerdown(event) {
        grabbed = toScene(element, event);
        element.setPointerCapture(event.pointerId);
      },
      onpointermove(event) {
        if (!grabbed) return;
        const at = toScene(element, event);
        view.x -= (at.x - grabbed.x) / width;
        view.y -= (at.y - grabbed.y) / height;
        apply();
      },
      onlostpointercapture: () => (grabbed = null),
    }, layers);
    panes.push({ pane: element, left, top, width, height });
    apply();
    return element;
  }

  return { pane, zoomBy, reset: () => zoomBy(0), clear: () => (panes = []) };
}

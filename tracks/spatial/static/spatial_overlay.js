/** A picture with its boxes, their centres and the relation's arrow, in the picture's own pixels. */
import { mediaUrl } from "../../static/api.js";
import { svg } from "../../static/dom.js";

const centre = ([left, top, right, bottom]) => [(left + right) / 2, (top + bottom) / 2];
const frame = ([x0, y0, x1, y1]) => ({
  x: Math.min(x0, x1), y: Math.min(y0, y1), width: Math.abs(x1 - x0), height: Math.abs(y1 - y0),
});

/** A label kept inside the picture. `unit` is about one screen pixel. */
function tag(text, x, y, { size, unit }, centred = false) {
  const width = (text.length * 6.9 + 12) * unit, height = 19 * unit;
  const left = Math.max(0, Math.min(centred ? x - width / 2 : x, size[0] - width));
  const top = Math.max(0, Math.min(y - height, size[1] - height));
  return svg("g", { class: "rg-sp-tag" },
    svg("rect", { x: left, y: top, width, height, rx: 4 * unit }),
    svg("text", { x: left + width / 2, y: top + 13.5 * unit, "font-size": 12 * unit }, text));
}

function marks({ noun, role, box, rivals = [] }, scale) {
  const [cx, cy] = centre(box.xyxy);
  const text = box.source === "detector" ? `${noun} ${(box.score ?? 1).toFixed(2)}` : noun;
  return svg("g", { "data-role": role, "data-noun": noun },
    rivals.map((rival) => svg("rect", { class: "rg-sp-rival", ...frame(rival) })),
    svg("rect", { class: "rg-sp-box", ...frame(box.xyxy) }),
    svg("circle", { class: "rg-sp-centre", cx, cy, r: 4.5 * scale.unit }),
    tag(text, box.xyxy[0], box.xyxy[1], scale));
}

/** From the subject's centre to the object's. An upright arrow's label stands beside both boxes. */
function arrow(boxes, text, scale) {
  const { unit } = scale;
  const [from, to] = boxes.map(centre);
  const length = Math.hypot(to[0] - from[0], to[1] - from[1]);
  const angle = Math.atan2(to[1] - from[1], to[0] - from[0]);
  const tip = length - 7 * unit, head = Math.min(9 * unit, tip / 2);
  const d = `M${6 * unit} 0H${tip}m${-head} ${-head * 0.6}L${tip} 0l${-head} ${head * 0.6}`;
  const transform = `translate(${from}) rotate(${(angle * 180) / Math.PI})`;
  const [x, y] = centre([...from, ...to]);
  const beside = Math.max(...boxes.map((box) => box[2])) + 12 * unit;
  const upright = Math.abs(Math.sin(angle)) > 0.7;
  return svg("g", { class: "rg-sp-arrow" },
    tip > 10 * unit && ["rg-sp-halo", "rg-sp-shaft"].map((name) => svg("path", { class: name, d, transform })),
    text && (upright ? tag(text, beside, y + 9 * unit, scale) : tag(text, x, y - 10 * unit, scale, true)));
}

/** `nodes` are the subject and the object. `onDrawn` gets the corners of a drag while `data-drawing` is set. */
export function overlay(media, size, nodes, relation, onDrawn) {
  const scale = { size, unit: Math.max(size[0] / 500, size[1] / 375) };
  const boxed = nodes.filter((node) => node.box);
  const draft = svg("rect", { class: "rg-sp-box rg-sp-draft" });
  const picture = svg("svg", { class: "rg-sp-picture", viewBox: `0 0 ${size.join(" ")}`, role: "img", "aria-label": "The picture, with its boxes" },
    svg("image", { href: mediaUrl(media), width: size[0], height: size[1] }),
    svg("g", { class: "rg-sp-marks" },
      boxed.length === 2 && arrow(boxed.map((node) => node.box.xyxy), relation, scale),
      boxed.map((node) => marks(node, scale))),
    draft);

  let start = null;
  const place = (event) => {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(picture.getScreenCTM().inverse());
    return [x, y].map((value, axis) => Math.max(0, Math.min(value, size[axis])));
  };
  const sketch = (corners) => Object.entries(frame(corners)).forEach((pair) => draft.setAttribute(...pair));
  const stop = () => { start = null; sketch([0, 0, 0, 0]); };
  picture.addEventListener("pointerdown", (event) => {
    if (!picture.hasAttribute("data-drawing") || event.button) return;
    event.preventDefault();
    picture.setPointerCapture(event.pointerId);
    start = place(event);
  });
  picture.addEventListener("pointermove", (event) => start && sketch([...start, ...place(event)]));
  picture.addEventListener("pointercancel", stop);
  picture.addEventListener("pointerup", (event) => {
    if (start && picture.hasAttribute("data-drawing")) onDrawn([...start, ...place(event)]);
    stop();
  });
  return picture;
}

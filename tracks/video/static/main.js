/** The Questions tab: a heading, and one of three views. */
import { call } from "../../static/api.js";
import { h, show } from "../../static/dom.js";
import { bench } from "./bench.js";
import { maker } from "./maker.js";
import { auditView, calibrationView } from "./reports.js";

const VIEWS = {
  Questions: [bench, "Each question is gated and verified. The checks advise; you decide."],
  Audit: [auditView, "Shortcuts that show only in a whole set of questions."],
  Calibration: [calibrationView, "Are generated questions as hard as a benchmark's, for the same solver?"],
};

async function download(file) {
  const text = await call("questions/export", { file });
  const href = URL.createObjectURL(new Blob([text], { type: "application/jsonl" }));
  h("a", { href, download: "questions.jsonl" }).click();
  URL.revokeObjectURL(href);
}

export function mount(root) {
  let current = "Questions", admitted = 0, file = "", files = null, demo = false;
  const [head, notice, body] = [h("header.rg-q-head"), h("p.rg-notice", { "data-tone": "bad", role: "alert", hidden: true }), h(".rg-stack")];

  /** Runs an action, and shows why if it fails. */
  const guard = (action) => async (...values) => {
    notice.hidden = true;
    try {
      return await action(...values);
    } catch (error) {
      show(notice, error.message).hidden = false;
    }
  };
  const drawHead = () => show(head,
    h(".rg-heading", null, h("h2", null, "Video questions"), h("p", null, VIEWS[current][1], demo && " These are the demo's, until you have your own.")),
    h(".rg-row", null,
      files?.length > 0 && current === "Questions" && h("select.rg-input", { "aria-label": "Questions from", onchange: ({ target }) => changed(target.value) },
        ["", ...files].map((value) => h("option", { value, selected: value === file }, value || "Generated"))),
      Object.keys(VIEWS).map((name) =>
        h("button.rg-btn", { "aria-pressed": name === current, onclick: () => open(name) }, name)),
      h("button.rg-btn.rg-primary", { disabled: !admitted, onclick: guard(() => download(file)) }, `Export ${admitted} admitted`)));
  const load = async (filter) => {
    const asked = file;
    const overview = await call("questions/overview", { ...filter, file });
    file = (files && overview.files.findLast((name) => !files.includes(name))) ?? file;
    const drawn = JSON.stringify([admitted, files, demo]);
    ({ files, demo } = overview);
    if (asked !== file) return load(filter).finally(drawHead);
    admitted = overview.funnel.at(-1).left;
    if (drawn !== JSON.stringify([admitted, files, demo])) drawHead();
    return { ...overview, file };
  };
  const views = {};
  const changed = async (name = file) => {
    if (name !== file) {
      file = name;
      drawHead();
    }
    if (current === "Questions") await views[current]?.refresh().catch(() => {});
  };
  const making = maker({ guard, changed });
  const open = guard(async (name) => {
    current = name;
    drawHead();
    views[name] ??= VIEWS[name][0]({ guard, load, verify: making.verify });
    show(body, name === "Questions" && making.element, views[name].element);
    await Promise.all([making.refresh(), views[name].refresh()]);
  });

  show(root, head, notice, body);
  new IntersectionObserver(([entry]) => entry.isIntersecting && open(current)).observe(root);
}

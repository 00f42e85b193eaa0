/** The Questions tab: a heading, and one of three views. */
import { call } from "../../static/api.js";
import { h, show } from "../../static/dom.js";
import { bench } from "./bench.js";
import { auditView, calibrationView } from "./reports.js";

const VIEWS = {
  Questions: [bench, "Each sample is written, gated and verified. The checks advise; you decide."],
  Audit: [auditView, "Shortcuts that show only in a whole set of questions."],
  Calibration: [calibrationView, "Are generated questions as hard as a benchmark's, for the same solver?"],
};

async function download() {
  const text = await call("questions/export");
  const href = URL.createObjectURL(new Blob([text], { type: "application/jsonl" }));
  h("a", { href, download: "questions.jsonl" }).click();
  URL.revokeObjectURL(href);
}

export function mount(root) {
  let current = "Questions", admitted = 0;
  const [head, notice, body] = [h("header.rg-q-head"), h("p.rg-notice", { "data-tone": "bad", role: "alert", hidden: true }), h("div")];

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
    h(".rg-heading", null, h("h2", null, "Generated questions"), h("p", null, VIEWS[current][1])),
    h(".rg-row", null,
      Object.keys(VIEWS).map((name) =>
        h("button.rg-btn", { "aria-pressed": name === current, onclick: () => open(name) }, name)),
      h("button.rg-btn.rg-primary", { disabled: !admitted, onclick: guard(download) }, `Export ${admitted} admitted`)));
  const load = async (filter) => {
    const overview = await call("questions/overview", filter);
    admitted = overview.funnel.at(-1).left;
    drawHead();
    return overview;
  };
  const views = {};
  const open = guard(async (name) => {
    current = name;
    views[name] ??= VIEWS[name][0]({ guard, load });
    show(body, views[name].element);
    await views[name].refresh();
  });

  show(root, head, notice, body);
  new IntersectionObserver(([entry]) => entry.isIntersecting && open(current)).observe(root);
}

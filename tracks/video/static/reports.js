/** The audit and the calibration. The server renders both, from templates that escape all text. */
import { call } from "../../static/api.js";
import { h, show } from "../../static/dom.js";

const SLOW_MS = 300000;
const empty = (title, text) => h(".rg-empty", null, h("h3", null, title), h("p", null, text));

function chooser(label, onchange) {
  const select = h("select.rg-input", { "aria-label": label, onchange });
  const fill = (choices, fallback) => {
    const kept = select.value && choices.some(([value]) => value === select.value) ? select.value : fallback;
    show(select, choices.map(([value, text]) => h("option", { value }, text))).value = kept;
  };
  return { select, fill, element: h("label.rg-row", null, h("span.rg-muted", null, label), select) };
}

/** Shows only the answer to the latest request. */
function report() {
  const element = h("div");
  let latest = 0;
  const fetchInto = async (name, body) => {
    const turn = ++latest;
    show(element, empty("Working…", ""));
    const html = await call(name, body, { timeout: SLOW_MS }).finally(() => turn === latest && show(element));
    if (turn === latest) element.innerHTML = html;
  };
  return { element, fetchInto };
}

export function auditView({ guard, load }) {
  const result = report();
  const update = guard(() => result.fetchInto("questions/audit", { ...JSON.parse(set.select.value), embed: embed.checked }));
  const set = chooser("Question set", update);
  let lastFile = "";
  const embed = h("input", { type: "checkbox", onchange: update });
  const embedLabel = h("label.rg-row", null, embed, "Use the embedding model (a 90 MB download, once)");
  const controls = h(".rg-row.rg-q-controls", null, set.element, embedLabel);
  return {
    element: h(".rg-stack", null, controls, result.element),
    async refresh() {
      const { runs, file, files, generated, trusted } = await load();
      const sets = [...(generated ? [[{}, "The admitted questions"]] : []), ...files.map((file) => [{ file }, `File ${file}`]), ...runs.map((run) => [{ run }, `Run ${run}`])]
        .map(([set, text]) => [JSON.stringify(set), text]);
      embedLabel.hidden = !trusted;
      controls.hidden = !sets.length;
      if (!sets.length) return show(result.element, empty("Nothing to audit", "Generate questions, drop a file of them, or import a run."));
      if (file !== lastFile) set.select.value = "";
      lastFile = file;
      set.fill(sets, file ? JSON.stringify({ file }) : sets[0][0]);
      await update();
    },
  };
}

export function calibrationView({ guard, load }) {
  const result = report();
  const update = guard(() => {
    const [generated, benchmark] = sides.map((side) => side.select.value);
    if (generated && benchmark) return result.fetchInto("questions/calibration", { generated, benchmark });
    show(result.element, empty("Choose two runs", "One on generated questions, and one by the same solver on a benchmark. They are compared type by type."));
  });
  const sides = [chooser("Generated", update), chooser("Benchmark", update)];
  return {
    element: h(".rg-stack", null, h(".rg-row.rg-q-controls", null, sides.map((side) => side.element)), result.element),
    async refresh() {
      const { runs } = await load();
      const choices = [["", "Choose a run"], ...runs.map((run) => [run, run])];
      sides.forEach((side, at) => side.fill(choices, runs.find((run) => [/(^|[^a-z])gen/i, /bench/i][at].test(run)) ?? ""));
      await update();
    },
  };
}

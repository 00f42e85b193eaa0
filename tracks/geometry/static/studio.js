/** The Sketch tab: pick or upload a problem, correct it, edit its actions, and run it again. */
import { call } from "../../static/api.js";
import { badge, h, show } from "../../static/dom.js";
import table from "../../static/evidence/table.js";
import { actionEditor } from "./actions.js";
import { takeOver } from "./handoff.js";
import { addHandles, pointTable } from "./points.js";
import { viewer } from "./viewer.js";

const TYPING_MS = 120;
const RUN_MS = 30 * 60 * 1000;
const MOST_BYTES = 5.5e6;

const base64Of = (file) => new Promise((resolve, reject) => {
  const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result.split(",")[1] ?? ""), onerror: () => reject(reader.error) });
  reader.readAsDataURL(file);
});

export function mount(root) {
  let catalog = null; // {problems, forms, trusted}
  let work = null; // The problem as it is being edited.
  let seen = null; // The server's last preview of it.
  let ideas = [];
  let editor = null;
  let section = "Actions";
  let previews = Promise.resolve();
  let timer = 0;

  const picker = h("select.rg-input", { "aria-label": "Problem", onchange: () => guarded(open)(picker.value) });
  const file = h("input", { type: "file", accept: "image/*", hidden: true, onchange: () => guarded(upload)(file.files[0]) });
  const [notice, question, sections, panel, footer, body] = ["notice", "question", "sections", "panel", "footer", "body"].map((part) => h(`.rg-studio-${part}`));
  const figure = viewer({ decorate: (pane) => seen.construction.scene.frame && addHandles(pane, seen, edit) });
  const subject = () => ({ uid: work.uid, digest: work.digest, graph: work.graph, actions: work.actions });
  const say = (tone, ...content) => show(notice, h("p.rg-notice", { "data-tone": tone, role: "status" }, content));
  const button = (text, action, attributes = {}) => h("button.rg-btn", { onclick: guarded(action), ...attributes }, text);
  const bound = (tag, name, attributes) => {
    const input = h(`${tag}.rg-input`, { ...attributes, "aria-label": attributes.placeholder, oninput: () => (work[name] = input.value) });
    return Object.assign(input, { value: work[name] ?? "" });
  };

  function guarded(action) {
    return async (...values) => {
      try {
        await action(...values);
      } catch (error) {
        say("bad", error.message);
      }
    };
  }

  /** Previews go one at a time, so that each edit builds on the one before. */
  function refresh(changes = {}) {
    const edited = work;
    return (previews = previews.catch(() => {}).then(() => edited === work && redraw(edited, changes)));
  }

  async function redraw(edited, changes) {
    const preview = await call("sketch/preview", { ...subject(), ...changes });
    if (edited !== work) return;
    seen = preview;
    work.graph = seen.graph;
    show(notice);
    figure.update({ original: work.picture, tries: [seen.construction], labels: [seen.construction.scene.frame ? "Drag a point to correct it; double-click to add one" : "Original"] });
    editor?.mark(seen.construction.steps);
  }

  async function refigure(changes) {
    await refresh(changes);
    ideas = await call("sketch/suggest", subject());
    drawPanel();
  }

  const edit = guarded((change) => refigure({ edit: change }));

  function typed() {
    clearTimeout(timer);
    timer = setTimeout(guarded(refresh), TYPING_MS);
  }

  async function useActions(actions) {
    work.actions = structuredClone(actions);
    await refresh();
    drawPanel();
  }

  async function begin(problem, actions) {
    const before = work;
    work = { ...problem, options: problem.options?.join("\n"), actions: actions ?? [] };
    await refigure().catch((error) => {
      work = before;
      throw error;
    });
    if (!actions && ideas.length) await useActions(ideas[0].actions);
    figure.fit();
    drawPicker();
    show(body, h(".rg-card.rg-studio-figure", null, question, figure.element), h(".rg-card.rg-studio-side", null, sections, panel, footer));
    drawFrame();
    if (!Object.keys(seen.points).length) say("warn", "No points were found in this picture. Double-click on it to add some.");
  }

  async function open(uid, actions) {
    const problem = await call("sketch/open_problem", { uid });
    await begin(problem, actions ?? problem.actions);
  }

  async function upload(picture) {
    if (!picture) return;
    if (picture.size > MOST_BYTES) throw new Error(`${picture.name} is over 5 MB. Scale it down.`);
    const data = await base64Of(picture);
    file.value = "";
    await begin({ ...(await call("sketch/upload", { name: picture.name, data })), model: work?.model, graph: null });
  }

  async function save(model) {
    await previews.catch(() => {});
    const options = (work.options ?? "").split("\n").map((line) => line.trim()).filter(Boolean);
    const { name, question, key, base_url } = work;
    const saving = work;
    const saved = await call("sketch/save", { ...subject(), name, question, options, key, base_url, model }, { timeout: RUN_MS });
    saving.uid = saved.uid;
    catalog = await call("sketch/problems");
    drawPicker();
    drawFrame();
    const { attempt } = saved;
    if (!attempt) return say("good", "Saved.");
    say("info", `From this sketch the model answered ${attempt.answer ?? "nothing readable"} `, badge(attempt.outcome, attempt.outcome), " ",
      h("a", { "data-open-case": attempt.uid, "data-run": attempt.run, tabindex: 0 }, "Open the case"));
  }

  async function runAgain(event) {
    event.target.disabled = true;
    say("info", "Running. A local model takes a while to load.");
    await save(work.model ?? "").finally(() => (event.target.disabled = false));
  }

  async function download(kind) {
    const { name, data } = await call("sketch/export", { ...subject(), file: kind });
    h("a", { href: `data:application/octet-stream;base64,${data}`, download: name }).click();
  }

  function jsonBox(label, value, apply) {
    const box = h("textarea.rg-input.rg-mono", { "aria-label": label, rows: 9, spellcheck: "false", onchange: guarded(() => apply(JSON.parse(box.value))) });
    const compact = (part) => JSON.stringify(part);
    const lines = Array.isArray(value) ? value.map(compact) : Object.entries(value).map(([key, part]) => `"${key}": ${compact(part)}`);
    box.value = (Array.isArray(value) ? "[\n@\n]" : "{\n@\n}").replace("@", () => lines.map((line) => `  ${line}`).join(",\n"));
    return [h("h4", null, label), box];
  }

  const PANELS = {
    Actions() {
      editor = actionEditor(catalog.forms, work.actions, typed);
      editor.mark(seen.construction.steps);
      const read = async ({ target }) => target.value.trim() && useActions((await call("sketch/suggest", { ...subject(), text: target.value }))[0].actions);
      return [
        editor.element,
        h("input.rg-input", { "aria-label": "Auxiliary text", placeholder: "Or a Chinese auxiliary text: 连接OA，过O作OH⊥AB于H", onchange: guarded(read) }),
        h("h4", null, "Suggestions"),
        ideas.map(({ text, reason, actions }) =>
          h("button.rg-studio-idea", { onclick: guarded(() => useActions(actions)) }, h("strong", null, text), h("span.rg-muted", null, reason))),
      ];
    },
    Points: () => [
      pointTable(seen, edit),
      h("div", null, button("Read the figure from the picture again", () => refigure({ graph: null }))),
    ],
    Relations: () => (seen.relations.rows.length ? table({ data: seen.relations }) : h("p.rg-muted", null, "The figure and the actions state no relation.")),
    JSON: () => [
      jsonBox("Actions", work.actions, (actions) => {
        if (!Array.isArray(actions)) throw new Error("A program is a JSON array of actions.");
        return useActions(actions);
      }),
      jsonBox("Graph", work.graph, (graph) => refigure({ graph })),
    ],
  };

  function drawPanel() {
    show(sections, Object.keys(PANELS).map((name) => button(name, () => ((section = name), drawPanel()), { "aria-pressed": name === section })));
    show(panel, PANELS[section]());
  }

  function drawFrame() {
    const options = work.options ? work.options.split("\n") : [];
    show(question, work.uid
      ? [h("strong.rg-text", null, work.question), h(".rg-muted.rg-text", null, [...options.map((text, n) => `${String.fromCharCode(65 + n)}. ${text}`), work.key && `Key: ${work.key}`].filter(Boolean).join("     "))]
      : h(".rg-studio-new", null, bound("textarea", "question", { placeholder: "Question", rows: 2 }), bound("textarea", "options", { placeholder: "Options, one a line", rows: 2 }), bound("input", "key", { placeholder: "Key" })));
    show(footer,
      catalog.trusted && h(".rg-row", null, bound("input", "model", { placeholder: "Model: hf:NAME or openai:NAME" }), bound("input", "base_url", { placeholder: "Base URL" })),
      h(".rg-row", null,
        catalog.trusted && button("Save and run again", runAgain, { class: "rg-btn rg-primary" }),
        button("Save", () => save(null)),
        h("span.rg-geo-spacer"),
        ["svg", "png"].map((kind) => button(`↓ ${kind.toUpperCase()}`, () => download(kind), { title: "Download the sketch" }))));
  }

  function drawPicker() {
    picker.hidden = !catalog.problems.length;
    show(picker,
      !work?.uid && h("option", { value: "", disabled: true }, work?.name ?? "Pick a problem"),
      catalog.problems.map(({ uid, id, question, saved }) => h("option", { value: uid }, `${saved ? "✎ " : ""}${id}: ${question}`)));
    picker.value = work?.uid ?? "";
  }

  async function arrive() {
    catalog = await call("sketch/problems");
    drawPicker();
    const handed = takeOver();
    if (handed) await open(handed.uid, handed.actions);
    else if (!work && catalog.problems.length) await open(catalog.problems[0].uid);
  }

  show(body, h(".rg-empty", null, h("h3", null, "No figure yet"), h("p", null, "Upload a picture of a geometry figure, or run a geometry workflow and pick one of its problems.")));
  show(root,
    h(".rg-row", null,
      h("header.rg-heading", null, h("h2", null, "Sketch"), h("p", null, "Correct a figure and edit its construction. Every step is checked as you type.")),
      h("span.rg-geo-spacer"), picker, button("Upload a picture", () => file.click()), file),
    notice, body);
  new IntersectionObserver((entries) => entries.at(-1).isIntersecting && guarded(arrive)()).observe(root);
}

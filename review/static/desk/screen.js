/** Lays the review screen out, and redraws each part when what it shows has changed. */
import { badge, h, keycap, show } from "../dom.js";
import { casePane, suggestionOf } from "./case_pane.js";
import { EvidencePane, warm } from "./evidence_pane.js";
import { causeButtons, lastLabel, suggestionLine, toolButtons } from "./label_bar.js";
import { queueCaution, queuePicker, saveStatus, showFigures } from "./score_strip.js";

function vacancy({ server, trouble, outbox, fresh, choice }, actions) {
  const say = (title, text, ...more) => h(".rg-empty", null, h("h3", null, title), h("p", null, text), more);
  if (trouble && server) return say("Waiting for the server", "Your labels are kept in this browser, and will be saved when it is back.");
  if (trouble) return say("Regrade can't start the review", trouble);
  if (fresh || outbox.labels.length) return say("Loading…", "");
  if (!server.run) return say("No runs yet", "Import results or start a run, and its cases appear here.", h("code", null, "regrade import results.jsonl"));
  if (server.waiting) return say("The rest is with your colleagues", "Any case that they let go of comes back here.");
  const more = choice.mode !== "sample" && h("button.rg-btn", { onclick: () => actions.choose({ mode: "sample" }) }, "Go on with the sample");
  return say("This queue is done", "No case here is waiting for you.",
    h(".rg-row", { style: "justify-content:center" }, more, h("button.rg-btn.rg-primary", { "data-open-tab": "metrics" }, "See the metrics")));
}

function banner({ server, choice, message, trouble }, actions) {
  if (trouble || message) {
    return h("p.rg-notice", { "data-tone": trouble ? "bad" : "warn", role: "alert" }, trouble ?? message,
      !trouble && h("button.rg-link", { onclick: actions.dismiss }, "Dismiss"));
  }
  const caution = server.warning ?? queueCaution(choice, server.runs);
  if (caution) return h("p.rg-notice", { "data-tone": "warn" }, caution);
  return server.demo && h("p.rg-notice", { "data-tone": "accent" },
    h("span", null, h("strong", null, "This is a demo. "), "Whose fault is each answer: the model's, the question's or the pipeline's? Press its key and watch the score move."),
    h("button.rg-link", { "data-open-tab": "importing", title: "Or run: regrade import results.jsonl" }, "Bring your own results"));
}

export class Screen {
  constructor(root, session, actions, preferences) {
    Object.assign(this, { root, session, actions, preferences, drawn: new Map() });
    this.evidence = new EvidencePane(() => session.open(session.subject));
    const names = ["picker", "figures", "person", "banner", "case", "suggestion", "causes", "extras", "last", "tools"];
    const parts = (this.parts = Object.fromEntries(names.map((name) => [name, h(`.rg-${name}`)])));
    const box = (label, save) => h("input.rg-input", { "aria-label": label, maxlength: 20000, onchange: ({ target }) => save(target.value) });
    this.note = Object.assign(box("Note", actions.note), { placeholder: "Note" });
    this.typedKey = Object.assign(box("Corrected key", actions.typeKey), { placeholder: "Corrected key" });
    this.stage = h(".rg-stage");
    this.side = h("section.rg-side", null, parts.case, parts.suggestion,
      h(".rg-draft", null, h("label", null, keycap("K"), this.typedKey), h("label", null, keycap("N"), this.note), parts.extras));
    this.dialog = h("dialog.rg-dialog", { onclick: ({ target }) => target === this.dialog && this.dialog.close() });
    show(root, h(".rg-strip", null, parts.picker, parts.figures, parts.person), parts.banner, this.stage,
      parts.causes, h(".rg-foot", null, parts.last, parts.tools), this.dialog);
  }

  get suggestion() {
    const { case: shown, standing } = this.session;
    return this.preferences.suggest && !standing.mine && !standing.keys?.length ? suggestionOf(shown) : undefined;
  }

  openDialog(content) {
    show(this.dialog, h("div", null, content, h("button.rg-btn.rg-close", { onclick: () => this.dialog.close(), autofocus: true }, keycap("Esc"), "Close")));
    if (!this.dialog.open) this.dialog.showModal();
  }

  /** Redraw a part only if `inputs` differ from last time, so scrolling and focus survive polls. */
  part(name, inputs, draw) {
    const signature = JSON.stringify(inputs);
    if (this.drawn.get(name) === signature) return;
    this.drawn.set(name, signature);
    const content = draw(this.parts[name]);
    if (content !== this.parts[name]) show(this.parts[name], content);
  }

  draw() {
    const { session, actions } = this;
    const { server, choice, case: shown } = session;
    if (shown && shown !== this.shown) this.enter(shown);
    if (shown) this.drawCase(shown);
    else if (!session.wanted || !this.shown) this.vacate();
    if (!server) return;
    const status = saveStatus(session);
    const chosen = session.standing.mine?.cause;
    const { last } = session;
    const saved = last && !(session.trouble && session.outbox.has("uuid", last.label.uuid));
    this.part("picker", [server.runs, choice.run, choice.mode], () => queuePicker(server, choice, actions.choose));
    this.part("figures", [server.scores, choice], (element) => showFigures(element, server.scores, choice));
    this.part("person", [server.reviewer, server.colleagues, status], () => [
      h("button.rg-btn", { onclick: actions.settings, title: "Your name and settings" }, h("span", null, server.reviewer), "⚙"),
      h("span.rg-status", { "data-save-state": status.state, "data-tone": status.tone, title: server.colleagues.join(", "), role: "status" },
        status.text, server.colleagues.length > 0 && ` · ${server.colleagues.length + 1} here`)]);
    this.part("banner", [server.demo, server.warning, server.runs, choice, session.message, session.trouble], () => banner(session, actions));
    this.part("causes", [chosen, this.suggestion?.cause], () => causeButtons(server.guidelines, chosen, this.suggestion?.cause, actions.label));
    this.parts.causes.inert = !shown;
    this.part("last", [last?.label.uuid, saved], () => last && lastLabel(last, server.guidelines, saved, (tag) => actions.toggleTag(tag, last.label.subject)));
    this.part("tools", [Boolean(last), session.position === 0, session.position + 1 < session.trail.length, chosen, Boolean(shown)], () => toolButtons(session, actions));
    clearTimeout(this.warming);
    this.warming = setTimeout(() => warm(session.hand.filter((s) => !session.isDone(s)).map((s) => session.cases.get(s)).filter(Boolean)), 20);
  }

  enter(shown) {
    if (!this.shown) show(this.stage, this.evidence.element, this.side);
    this.shown = shown;
    this.drawn.delete("case");
    this.drawn.delete("vacancy");
    this.stage.dataset.caseId = shown.id;
    this.stage.dataset.subject = shown.subject;
    this.evidence.showCase(shown);
    this.stage.classList.toggle("rg-wordy", Boolean(this.evidence.entries[0]?.leads ?? !this.evidence.entries.length));
  }

  vacate() {
    this.shown = null;
    delete this.stage.dataset.caseId;
    delete this.stage.dataset.subject;
    const content = vacancy(this.session, this.actions);
    if (this.drawn.get("vacancy") !== content.textContent) show(this.stage, content);
    this.drawn.set("vacancy", content.textContent);
  }

  drawCase(shown) {
    const { session, actions, suggestion } = this;
    const { standing, draft } = session;
    const titles = Object.fromEntries(session.server.guidelines.map(({ cause, title }) => [cause, title]));
    const { suggest } = this.preferences;
    const view = { marked: draft.marked, suggest, titles, responseElsewhere: this.evidence.entries[0]?.leads };
    this.part("case", [standing, draft.marked, suggest], (element) => {
      show(element, casePane(shown, standing, view, actions));
      const mark = element.querySelector(".rg-response mark");
      if (mark && shown.response.length > 200) mark.parentElement.scrollTop = mark.offsetTop - 40;
      return element;
    });
    const hint = draft.marked.length > 0 && !standing.mine;
    this.part("suggestion", [suggestion, hint], () => hint
      ? h("p.rg-hint", null, keycap("1"), "saves your mark as the corrected key,", keycap("5"), "as the model's real answer")
      : suggestion && suggestionLine(suggestion, titles, actions.accept));
    this.part("extras", [draft.tags, suggest], () => [
      h("button.rg-btn", { onclick: actions.tags, title: draft.tags.join(", ") }, keycap("T"), "Tags", draft.tags.length > 0 && badge(String(draft.tags.length), "accent")),
      h("button.rg-btn", { onclick: actions.toggleSuggestions, title: "Show or hide suggestions" }, keycap("S"), suggest ? "Hints on" : "Hints off")]);
    for (const [box, value] of [[this.note, draft.note], [this.typedKey, draft.marked.join(" | ")]]) {
      if (document.activeElement !== box) box.value = value;
    }
  }
}

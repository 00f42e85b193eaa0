/** Starts the review screen, and turns keys and clicks into actions. */
import { call } from "../api.js";
import { MARK_KEYS, choicesOf } from "./case_pane.js";
import { guidelineList, keyList, settings, tagPicker } from "./dialogs.js";
import { stored } from "./outbox.js";
import { Screen } from "./screen.js";
import { Session } from "./session.js";

const toggled = (list, value) => (list.includes(value) ? list.filter((v) => v !== value) : [...list, value]);

function openTab(name) {
  document.getElementById(`tab-${name}-button`)?.click();
}

function loadPreferences() {
  const saved = stored((s) => JSON.parse(s.getItem("regrade:preferences")));
  const preferences = { suggest: true, half_width: 0.02, reviewer: "", ...saved };
  const save = (change) => {
    Object.assign(preferences, change);
    stored((s) => s.setItem("regrade:preferences", JSON.stringify(preferences)));
    window.regradeCookie("regrade_reviewer", preferences.reviewer);
  };
  return [preferences, save];
}

/** Keep the address a link to this queue. */
function remember({ run, mode, reviewer }) {
  const url = new URL(location);
  for (const [name, value] of [["run", run], ["queue", mode === "sample" || mode === "filtered" ? "" : mode]]) {
    value ? url.searchParams.set(name, value) : url.searchParams.delete(name);
  }
  if (url.searchParams.has("reviewer")) url.searchParams.set("reviewer", reviewer);
  history.replaceState(history.state, "", url);
}

function actionsFor(session, screen, savePreferences, options) {
  const dialog = (content) => () => session.server && screen().openDialog(content(session.server.guidelines));
  const actions = {
    label: (cause) => {
      const { suggestion } = screen();
      // Without an answer a scoring error changes nothing, so it takes the one that was read anew.
      const reread = cause === "scoring_error" && !session.draft.marked.length && suggestion?.answer;
      session.label(cause, suggestion?.cause, reread ? { marked: [reread] } : {});
    },
    accept: () => {
      const { cause, tags, keys, answer } = screen().suggestion ?? {};
      const proposed = cause === "scoring_error" ? [answer ?? ""] : keys;
      const { draft } = session;
      if (cause) session.label(cause, cause, { tags: [...new Set([...draft.tags, ...tags])], marked: draft.marked.length ? draft.marked : proposed });
    },
    mark: (value) => {
      const single = session.standing.mine?.cause === "scoring_error";
      const marked = toggled(session.draft.marked, value);
      actions.setMarks(single ? marked.filter((v) => v === value) : marked);
    },
    typeKey: (text) => actions.setMarks(text.split("|").map((part) => part.trim()).filter(Boolean)),
    setMarks: (marked) => {
      // Marking a key on a case blamed on something else says that the question was at fault.
      const cause = session.standing.mine?.cause;
      const recast = cause && cause !== "scoring_error" && marked.length ? { cause: "question_defect" } : {};
      session.edit({ marked, ...recast });
    },
    note: (note) => session.edit({ note }),
    toggleTag: (tag, subject = session.subject) => {
      const tags = toggled((session.standings.get(subject)?.mine ?? session.draft).tags, tag);
      session.edit({ tags }, subject);
      return tags.includes(tag);
    },
    toggleSuggestions: () => (savePreferences({ suggest: !screen().preferences.suggest }), screen().draw()),
    showEvidence: (title) => screen().evidence.selectTitle(title),
    undo: () => session.undo(),
    back: () => session.back(),
    forward: () => session.forward(),
    dismiss: () => session.say(null),
    choose: (choice) => (session.say(null), session.choose(choice), remember(session.choice)),
    rename: (reviewer) => (savePreferences({ reviewer }), actions.choose({ reviewer })),
    aimFor: (half_width) => (savePreferences({ half_width }), (session.choice.half_width = half_width), session.poll()),
    setOverlap: (share) => call("overlap", { share }).then(() => session.poll(), (error) => session.say(error.message)),
    keys: dialog(keyList),
    guidelines: dialog(guidelineList),
    tags: dialog((guidelines) => tagPicker(guidelines, session.draft.tags, actions.toggleTag)),
    settings: dialog(() => settings(session, options, actions)),
  };
  return actions;
}

function actionForKey(key, session, screen, actions) {
  const always = { z: actions.undo, arrowleft: actions.back, "?": actions.keys, i: actions.guidelines, s: actions.toggleSuggestions };
  if (always[key] || !session.case) return always[key];
  const cause = session.server.guidelines.find((guideline) => guideline.key === key)?.cause;
  if (cause) return () => actions.label(cause);
  const choice = key.length === 1 && choicesOf(session.case)[MARK_KEYS.indexOf(key)];
  if (choice) return () => actions.mark(choice.value);
  return screen.evidence.keys.get(key) ?? {
    enter: actions.accept,
    arrowright: actions.forward,
    t: actions.tags,
    v: () => screen.evidence.next(),
    n: () => screen.note.focus(),
    k: () => screen.typedKey.focus(),
  }[key];
}

function onKey(event, session, screen, actions) {
  // The listener hears keys on every tab, and in every box.
  if (!screen.root.offsetParent || event.altKey || event.isComposing) return;
  const key = event.key?.toLowerCase();
  const { target } = event;
  if (target.matches("textarea, select, [contenteditable], input:not([type=range], [type=checkbox], [type=radio])")) {
    if (target.matches(".rg-draft input") && (key === "enter" || key === "escape")) target.blur();
    return;
  }
  if (screen.dialog.open) {
    if (["?", "i", "t"].includes(key)) screen.dialog.close();
    return;
  }
  if ((event.ctrlKey || event.metaKey) && key !== "z") return;
  if ((key === "enter" || key === " ") && target.matches("button, a") && screen.tabbing) return;
  if (key.startsWith("arrow") && target.matches("input")) return;
  if (key === "tab") screen.tabbing = true;
  const action = actionForKey(key, session, screen, actions);
  if (!action) return;
  event.preventDefault();
  session.touched = Date.now();
  // A key held down must not label a row of cases unseen.
  if (!event.repeat || key.startsWith("arrow")) action(event);
}

/** Any tab can link to a case, a filtered queue or another tab. */
function onLink(event, session, actions) {
  const link = event.target.closest?.("[data-open-case], [data-open-filter], [data-open-tab]");
  if (!link) return;
  event.preventDefault();
  const { openCase, openFilter, openTab: tab, run } = link.dataset;
  openTab(tab ?? "review");
  if (openFilter) {
    const filter = JSON.parse(openFilter);
    actions.choose({ mode: "filtered", filter, run: filter.run || session.choice.run });
  } else if (openCase) {
    const { run: shown } = session.choice;
    if (run && run !== shown && !run.startsWith(`${shown}/`)) actions.choose({ run, mode: "sample" });
    session.open(openCase);
  }
}

export function mount(root, options) {
  const query = new URLSearchParams(location.search);
  const [preferences, savePreferences] = loadPreferences();
  savePreferences({ reviewer: (query.get("reviewer") ?? preferences.reviewer).slice(0, 80) });
  const mode = ["failures", "suspects"].includes(query.get("queue")) ? query.get("queue") : "sample";
  const { reviewer, half_width } = preferences;
  const session = new Session({ run: query.get("run") ?? "", mode, filter: {}, reviewer, half_width }, () => screen.draw());
  const actions = actionsFor(session, () => screen, savePreferences, options);
  const screen = new Screen(root, session, actions, preferences);
  session.choose({});
  if (query.has("case")) session.open(query.get("case"));

  document.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches("[data-open-case]")) onLink(event, session, actions);
    else onKey(event, session, screen, actions);
  });
  document.addEventListener("click", (event) => onLink(event, session, actions));
  document.addEventListener("pointerdown", () => ((screen.tabbing = false), (session.touched = Date.now())));
  document.addEventListener("visibilitychange", () => session.poll());
  window.addEventListener("pagehide", () => session.leave());
  window.addEventListener("beforeunload", (event) => {
    if (session.outbox.labels.length && !session.outbox.durable) event.preventDefault();
  });
}

/** The left pane: a case's evidence, one view at a time. */
import { mediaUrl } from "../api.js";
import { asText, h, keycap, show } from "../dom.js";
import viewOf from "../evidence/index.js";

const isPicture = (media) => ["png", "jpg", "webp", "gif"].includes(media.suffix);

function callSteps(calls) {
  return calls.flatMap((call) => [
    { title: `Prompt: ${call.purpose ?? "answer"}`, text: call.prompt },
    ...(call.reasoning ? [{ title: "Reasoning", text: call.reasoning }] : []),
    call.error ? { title: "Error", text: call.error, status: "failed" } : { title: "Reply", text: call.response },
  ]);
}

/** Everything there is to look at, the case's own evidence first. */
export function evidenceOf(shown) {
  const own = shown.evidence;
  const covered = new Set(own.flatMap((entry) => entry.media.map((media) => media.digest)));
  const loose = shown.media.filter((media) => !covered.has(media.digest));
  const pictures = loose.filter(isPicture);
  const clips = loose.filter((media) => !isPicture(media));
  const fields = Object.entries({ ...shown.tags, ...shown.fields });
  const visual = [
    pictures.length && { kind: "image", title: "Picture", media: pictures, data: {} },
    clips.length && { kind: "video_span", title: "Video", media: clips, data: {} },
  ];
  const leads = own.some((entry) => entry.media.length);
  const response = shown.response != null &&
    { kind: "passage", title: "Response", media: [], data: { text: shown.response, span: shown.span } };
  const primary = (leads ? [...own, ...visual] : [...visual, ...own]).filter(Boolean);
  return [
    ...primary,
    // With nothing else to see, the response gets the large pane; a long one gets it on request.
    (!primary.length || shown.response?.length > 400) && response && { ...response, leads: !primary.length },
    shown.calls?.length && { kind: "trace", title: "Prompts", media: [], data: { steps: callSteps(shown.calls) } },
    fields.length && {
      kind: "table", title: "Fields", media: [],
      data: { columns: ["Field", "Value"], rows: fields.map(([name, value]) => [name, asText(value)]) },
    },
  ].filter(Boolean);
}

const warmed = new Map();

/** Fetch and decode coming cases' pictures, so that they paint with the key press. */
export function warm(cases) {
  const urls = cases.flatMap((shown) => evidenceOf(shown)[0]?.media ?? []).filter(isPicture).map(mediaUrl);
  for (const url of warmed.keys()) if (!urls.includes(url)) warmed.delete(url);
  urls.forEach((url, place) => {
    if (!warmed.has(url)) warmed.set(url, Object.assign(new Image(), { src: url }));
    if (place < 3) warmed.get(url).decode().catch(() => warmed.delete(url));
  });
}

export class EvidencePane {
  constructor(reload) {
    this.reload = reload;
    this.element = h("section.rg-evidence", { "aria-label": "Evidence" });
    this.keys = new Map();
  }

  showCase(shown) {
    this.case = shown;
    this.entries = evidenceOf(shown);
    this.select(0);
  }

  next() {
    this.select((this.index + 1) % this.entries.length);
  }

  selectTitle(title) {
    this.select(Math.max(0, this.entries.findIndex((entry) => entry.title === title)));
  }

  select(index) {
    this.index = index;
    this.keys = new Map();
    const entry = this.entries[index];
    const tabs = this.entries.map(({ title }, n) =>
      h("button", { role: "tab", "aria-selected": n === index, onclick: () => this.select(n) }, title));
    show(this.element,
      h(".rg-evidence-tabs", { role: "tablist" }, tabs, tabs.length > 1 && h("span", { title: "Next view" }, keycap("V"))),
      h(".rg-evidence-view", null, entry ? this.draw(entry) : h(".rg-empty", null, "This question has no picture or other evidence.")));
  }

  /** Evidence can come from any file. One that a view can't draw must not stop the review. */
  draw(entry) {
    const context = { case: this.case, reload: this.reload, bindKey: (key, action) => this.keys.set(key, action) };
    try {
      return viewOf(entry)(entry, context);
    } catch (error) {
      console.error(error);
      return viewOf({ kind: "json" })(entry);
    }
  }
}

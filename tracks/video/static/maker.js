/** The top of the Questions tab: drop files, choose models, generate, and watch or cancel jobs. */
import { call } from "../../static/api.js";
import { badge, h, show } from "../../static/dom.js";

/**
 * @typedef {{id: string, title: string, state: keyof typeof TONES, doing: string, done: number, total: number, notes: string[]}} Job
 * @typedef {{jobs: Job[], videos: string[], trusted: boolean}} Progress
 * @typedef {<A extends unknown[]>(action: (...values: A) => unknown) => (...values: A) => Promise<unknown>} Guard
 */

const POLL_MS = 1000;
const SAVED = "regrade-question-models";
const UPLOAD = new URL("../../../gradio_api/upload", import.meta.url);
const TONES = { running: "info", stopping: "warn", finished: "good", cancelled: "warn", failed: "bad" };
/** Each field's name, label, placeholder and type. Messages name the flags. */
const FIELDS = [
  ["model", "Model (--model)", "Small local ones, or openai:NAME", "text"],
  ["judge", "Judge (--judge)", "The same", "text"],
  ["base_url", "Server (--base-url)", "http://HOST:PORT/v1", "text"],
  ["api_key", "API key (never saved)", "", "password"],
  ["count", "Samples a type (--count)", "4", "number"],
  ["seed", "Seed (--seed)", "0", "number"],
  ["fps", "Frames a second (--fps)", "0.25", "number"],
  ["max_calls", "Cap on calls (--max-calls)", "No cap", "number"],
  ["max_tokens", "Reply tokens (--max-tokens)", "2048", "number"],
];

function settings() {
  const saved = JSON.parse(localStorage.getItem(SAVED) ?? "{}");
  const fields = FIELDS.map(([name, label, placeholder, type]) =>
    h(
      "label",
      null,
      label,
      h("input.rg-input", { name, placeholder, type, step: "any", value: saved[name] }),
    ),
  );
  const replace = h("input", { type: "checkbox", name: "replace" });
  const form = h(
    "form.rg-q-setup",
    { autocomplete: "off" },
    fields,
    h("label.rg-row", null, replace, "Replace a tree (--replace)"),
  );
  const values = () => Object.fromEntries([...new FormData(form)].filter(([, value]) => value !== ""));
  const summary = h("summary");
  const remember = () => {
    const { api_key: _key, replace: _replace, ...kept } = values();
    localStorage.setItem(SAVED, JSON.stringify(kept));
    show(summary, `Models and settings: ${kept.model ?? "small local models"}`);
  };
  form.addEventListener("input", remember);
  remember();
  return { element: h("details", null, summary, form), values };
}

/** @param {File[]} files */
async function upload(files) {
  const body = new FormData();
  for (const file of files) body.append("files", file);
  const response = await fetch(UPLOAD, { method: "POST", body });
  if (!response.ok) throw new Error(`The upload failed: ${await response.text()}`);
  return response.json();
}

/** @param {(files: File[]) => Promise<unknown>} take */
function dropZone(take) {
  const invitation = "Drop a video to index, or a question file to check";
  const text = h("span", null, invitation);
  /** @param {FileList | undefined} files */
  const send = async (files) => {
    if (!files?.length) return;
    show(text, "Uploading…");
    await take([...files]);
    show(text, invitation);
    input.value = "";
  };
  const input = h("input", { type: "file", multiple: true, onchange: () => send(input.files) });
  /** @param {DragEvent} event */
  const handle = (event) => {
    event.preventDefault();
    if (event.type === "drop") send(event.dataTransfer?.files);
  };
  return h("label.rg-q-drop", { ondragover: handle, ondrop: handle }, input, text);
}

/** @param {Job} job */
const isLive = (job) => job.state === "running" || job.state === "stopping";

/** @param {Job} job @param {() => unknown} cancel */
function jobLine(job, cancel) {
  return h(
    ".rg-q-job",
    { "data-state": job.state },
    h(
      ".rg-row",
      null,
      badge(job.state, TONES[job.state]),
      h("strong.rg-text", null, job.title),
      h("span.rg-text", null, job.doing),
      isLive(job) && h("progress", { max: job.total || 1, value: job.done || null }),
      isLive(job) && job.total > 1 && `${job.done} of ${job.total}`,
      // The line is redrawn each second, so a press and its release may meet different buttons.
      job.state === "running" && h("button.rg-btn", { onpointerdown: cancel, onclick: cancel }, "Cancel"),
    ),
    h("small.rg-muted.rg-text", null, job.notes.join(" ")),
  );
}

/** @param {{guard: Guard, changed: (file?: string) => unknown}} host `changed` hears of new results. */
export function maker({ guard, changed }) {
  const setup = settings();
  const videos = h("select.rg-input", { "aria-label": "Video" });
  const jobs = h(".rg-q-jobs", { role: "status" });
  const generate = guard(async () => {
    await start("generate", { video: videos.value });
    changed("");
  });
  const generating = h(
    ".rg-row",
    null,
    videos,
    h("button.rg-btn.rg-primary", { onclick: generate }, "Generate"),
  );
  const drop = dropZone(guard(async (files) => start("drop", { paths: await upload(files) })));
  const element = h(
    "section.rg-card.rg-q-maker",
    { hidden: true },
    h(".rg-row", null, drop, generating),
    setup.element,
    jobs,
  );
  let timer = 0;
  let steps = "";
  /** @type {string[]} */
  let listed = [];

  /** @param {Progress} progress */
  function draw(progress) {
    element.hidden = !progress.trusted;
    generating.hidden = !progress.videos.length;
    const added = progress.videos.findLast((video) => !listed.includes(video));
    if (added)
      show(
        videos,
        progress.videos.map((value) => h("option", { value }, value)),
      ).value = added;
    listed = progress.videos;
    const shown = progress.jobs.filter((job, at) => isLive(job) || at === 0);
    show(
      jobs,
      shown.map((job) =>
        jobLine(
          job,
          guard(async () => draw(await call("questions/cancel", { id: job.id }))),
        ),
      ),
    );
    const now = progress.jobs.map((job) => [job.id, job.state, job.doing, job.done]).join();
    if (now !== steps) changed();
    steps = now;
    clearTimeout(timer);
    if (progress.jobs.some(isLive)) timer = setTimeout(refresh, POLL_MS);
  }
  async function refresh() {
    try {
      draw(await call("questions/progress"));
    } catch {
      timer = setTimeout(refresh, 5 * POLL_MS);
    }
  }
  /** @param {string} name @param {object} body */
  async function start(name, body) {
    draw(await call(`questions/${name}`, { ...body, setup: setup.values() }));
  }
  return { element, refresh, verify: (/** @type {string} */ id) => start("verify", { id }) };
}

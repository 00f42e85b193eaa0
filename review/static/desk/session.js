/** One page's review: the cases in hand, where the reviewer is, and the polls that keep both true. */
import { Refusal, call } from "../api.js";
import { Outbox, randomId } from "./outbox.js";

const POLL_MS = 2000;
const RETRY_MS = 700;
const IDLE_MS = 5 * 60 * 1000;
const TRAIL = 200;

const blankDraft = () => ({ tags: [], marked: [], note: "" });

export class Session {
  /** `changed` is called whenever the screen should be drawn again. */
  constructor(choice, changed) {
    Object.assign(this, { choice, changed, page: randomId(), outbox: new Outbox() });
    this.server = null;
    this.trouble = null;
    this.message = null;
    this.touched = Date.now();
  }

  /** Open another queue, or the same one under another name. */
  choose(choice) {
    this.choice = { ...this.choice, ...choice };
    this.epoch = (this.epoch ?? 0) + 1;
    this.fresh = true;
    this.cases = new Map();
    this.standings = new Map();
    this.drafts = new Map();
    this.hand = [];
    this.trail = [];
    this.skipped = new Set();
    this.undoable = [];
    this.wanted = null;
    this.moveTo(0);
    this.poll();
  }

  get subject() { return this.trail[this.position]; }
  get case() { return this.cases.get(this.subject); }
  get standing() { return this.standings.get(this.subject) ?? {}; }
  get last() { return this.undoable.at(-1); }

  /** The tags, marks and note for the case on screen. */
  get draft() {
    const { mine } = this.standing;
    if (!this.drafts.has(this.subject)) this.drafts.set(this.subject, blankDraft());
    return mine ? { tags: mine.tags, marked: mine.marked, note: mine.note } : this.drafts.get(this.subject);
  }

  /** Change the draft. If the case has a label already, that is saved again with the change. */
  edit(change, subject = this.subject) {
    const mine = this.standings.get(subject)?.mine;
    if (mine) this.record(subject, { ...mine, ...change });
    else this.drafts.set(subject, { ...this.draft, ...change });
    this.changed();
  }

  label(cause, suggested, change = {}) {
    if (!this.case) return;
    const seconds = this.standing.mine?.seconds ?? (performance.now() - this.shownAt) / 1000;
    const draft = { ...this.draft, ...change };
    if (cause !== "question_defect" && cause !== "scoring_error") draft.marked = [];
    if (cause === "scoring_error" && draft.marked.length > 1) {
      return this.say("A scoring error takes one answer. Mark only the one the model gave.");
    }
    this.record(this.subject, { ...draft, cause, suggested, seconds });
    this.message = null;
    this.advance();
  }

  undo() {
    const step = this.undoable.pop();
    if (!step) return;
    const { subject, item, uuid, cause } = step.label;
    this.send({ subject, item, cause, undoes: uuid });
    for (const [other, standing] of step.before) this.standings.set(other, standing);
    this.drafts.delete(subject);
    this.hand = [this.subject, ...this.hand].filter((s) => s && s !== subject && !this.isDone(s));
    this.trail = [...this.trail.filter((s) => s !== subject && this.standings.get(s)?.mine), subject];
    this.moveTo(this.trail.length - 1);
  }

  back() {
    if (this.position > 0) this.moveTo(this.position - 1);
  }

  forward() {
    if (!this.case) return;
    if (this.position + 1 < this.trail.length) return this.moveTo(this.position + 1);
    if (!this.isDone(this.subject)) this.skipped.add(this.subject);
    this.advance();
  }

  /** Show a case, in or out of the queue, as soon as the server has sent it. */
  open(subject) {
    this.wanted = subject;
    this.cases.delete(subject);
    this.poll();
  }

  say(message) {
    this.message = message;
    this.changed();
  }

  leave() {
    call("leave", { page: this.page }, { keepalive: true }).catch(() => {});
  }

  // Below: the workings.

  isDone(subject) {
    const standing = this.standings.get(subject);
    return Boolean(standing?.mine && !standing.reopened) || standing?.verdict === "drop";
  }

  moveTo(position) {
    this.position = position;
    this.shownAt = performance.now();
    this.changed();
  }

  /** Go to the next case that wants a label: one seen further on, else one from the hand. */
  advance() {
    const ahead = this.trail.findIndex((s, n) => n > this.position && !this.isDone(s) && !this.skipped.has(s));
    if (ahead >= 0) return this.moveTo(ahead);
    const open = this.hand.filter((s) => s !== this.subject && this.cases.has(s) && !this.isDone(s));
    const next = open.find((s) => !this.skipped.has(s)) ?? open[0];
    if (next) this.append(next);
    else this.moveTo(this.trail.length);
  }

  append(subject) {
    this.skipped.delete(subject);
    this.trail = [...this.trail.filter((s) => s !== subject), subject].slice(-TRAIL);
    this.moveTo(this.trail.length - 1);
  }

  record(subject, { cause, tags, marked, note, suggested, seconds }) {
    const { item, id } = this.cases.get(subject);
    const { mine, keys: inForce } = this.standings.get(subject);
    // Relabelling one's own defect withdraws it, and its corrected key with it.
    const withdrawn = mine?.cause === "question_defect";
    const shown_keys = withdrawn ? [] : inForce;
    const label = this.send({ subject, item, cause, tags, marked, note, suggested, seconds, shown_keys });
    const siblings = [...this.standings].filter(([other]) => this.cases.get(other)?.item === item);
    this.undoable = [...this.undoable.slice(-TRAIL), { label, id, before: siblings }];
    // A defect holds for the same question in other arms at once, before the server confirms it.
    const keys = marked.filter(Boolean);
    const effect = cause === "question_defect" ? { keys, verdict: keys.length ? "rekey" : "drop" }
      : withdrawn ? { keys: [], verdict: null } : {};
    for (const [other, standing] of siblings) {
      const own = other === subject ? { mine: label, reopened: false } : {};
      this.standings.set(other, { ...standing, outcome: null, ...effect, ...own });
    }
    this.skipped.delete(subject);
  }

  send(fields) {
    const label = this.outbox.add({ ...fields, reviewer: this.server.reviewer });
    this.touched = Date.now();
    this.pollSoon(0);
    return label;
  }

  pollSoon(delay) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.poll(), delay);
  }

  async poll() {
    if (this.polling) return void (this.again = true);
    this.polling = true;
    const epoch = this.epoch;
    const request = this.request();
    try {
      const reply = await call("poll", request).catch((error) => {
        this.trouble = error instanceof Refusal ? error.message : "The server is away.";
      });
      if (!reply) return;
      this.trouble = null;
      this.settle(reply.receipt);
      if (epoch === this.epoch) this.take(reply, request);
    } finally {
      this.polling = false;
      this.pollSoon(this.trouble ? RETRY_MS : this.again ? 0 : this.server?.waiting ? RETRY_MS : POLL_MS);
      this.again = false;
      this.changed();
    }
  }

  request() {
    const { run, mode, filter, reviewer, half_width } = this.choice;
    // Who is signed in is known after the first reply; another person's labels wait for them.
    const sendable = (label) => this.server && (!this.server.signed_in || label.reviewer === this.server.reviewer);
    const holding = [...new Set([this.subject, ...this.hand])].filter((s) => s && !this.isDone(s));
    return {
      page: this.page, run, mode, filter, reviewer, half_width, holding,
      labels: this.outbox.labels.filter(sendable),
      current: this.wanted ?? this.subject ?? null,
      known: [...this.cases.keys()],
      skipped: [...this.skipped],
      idle: document.hidden || Date.now() - this.touched > IDLE_MS,
      fresh: this.fresh,
    };
  }

  settle({ saved, refused, foreign }) {
    for (const [uuid, reason] of Object.entries(refused)) {
      const step = this.undoable.find(({ label }) => label.uuid === uuid);
      this.message = `Not saved. ${reason}`;
      if (!step) continue;
      const { subject, tags, note } = step.label;
      this.undoable = this.undoable.filter((other) => other !== step);
      for (const [other, standing] of step.before) this.standings.set(other, standing);
      this.drafts.set(subject, { tags, note, marked: [] });
    }
    this.outbox.settle([...saved, ...Object.keys(refused)]);
    this.outbox.setAside(foreign);
  }

  take(reply, request) {
    if (!this.fresh && (reply.demo !== this.server.demo || reply.run !== this.server.run)) {
      return this.choose({ run: reply.run });
    }
    const first = !this.server;
    this.server = { ...reply, guidelines: reply.guidelines ?? this.server.guidelines };
    if (reply.signed_in) {
      this.outbox.setAside(this.outbox.labels.filter((l) => l.reviewer !== reply.reviewer).map((l) => l.uuid));
    }
    // Labels left by an earlier page go in before any case is shown, or it might be one of theirs.
    if (first && this.outbox.labels.length) return void (this.again = true);
    if (request.run && request.run !== reply.run) this.message = `There is no run named “${request.run}”.`;
    this.choice.run = reply.run;
    for (const entry of reply.cases) this.cases.set(entry.subject, entry);
    for (const [subject, standing] of Object.entries(reply.standings)) {
      if (this.outbox.has("item", this.cases.get(subject)?.item) && this.standings.has(subject)) continue;
      const reopened = Boolean(standing.mine) && reply.hand.includes(subject);
      this.standings.set(subject, { ...standing, reopened });
    }
    this.hand = reply.hand;
    if (this.fresh) this.resume(reply.recent);
    if (this.wanted && this.wanted === request.current) this.arrive();
    else if (reply.lost && request.current === this.subject && !this.standing.mine) this.yield();
    else if (!this.subject && this.hand.some((s) => !this.isDone(s))) this.advance();
    const kept = new Set([...this.trail, ...this.hand, ...this.undoable.map((step) => step.label.subject)]);
    for (const subject of this.cases.keys()) {
      if (!kept.has(subject)) this.cases.delete(subject), this.standings.delete(subject);
    }
  }

  /** Put the reviewer's latest labels behind them, so that back and undo work after a reload. */
  resume(recent) {
    this.fresh = false;
    this.trail = recent;
    this.undoable = recent.map((subject) => {
      const { item, id } = this.cases.get(subject);
      const standing = this.standings.get(subject);
      return { id, label: { ...standing.mine, subject, item }, before: [[subject, { others: [], keys: [] }]] };
    });
    this.moveTo(recent.length);
  }

  arrive() {
    const subject = this.wanted;
    this.wanted = null;
    if (this.subject && this.subject !== subject && !this.standing.mine) this.trail.splice(this.position, 1);
    if (this.cases.has(subject)) return this.append(subject);
    this.message = "That case is no longer in the workspace.";
    this.advance();
  }

  /** The lease lapsed, and the case on screen has gone to someone else. */
  yield() {
    this.message = `${this.case.id} was settled or taken by someone else.`;
    this.trail.splice(this.position--, 1);
    this.advance();
  }
}

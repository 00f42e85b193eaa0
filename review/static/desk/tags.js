/** The list of tags: a key toggles each, and a box adds one to the workspace. */
/** @import { Session } from "./session.js" */
/** @import { Cause } from "./types" */
import { call, Refusal } from "../api.js";
import { badge, h, keycap } from "../dom.js";

const NEW_TAG_KEY = "+";

/**
 * @param {Cause} cause
 * @param {string[]} chosen
 * @param {(tag: string) => boolean} toggle
 * @param {Record<string, string>} keys
 */
export function tagButtons({ tags, tone }, chosen, toggle, keys = {}) {
  return tags.map((tag) => {
    const press = (/** @type {MouseEvent} */ event) => {
      const [button, pressed] = [/** @type {HTMLElement} */ (event.currentTarget), toggle(tag)];
      // Two causes may offer the same tag.
      for (const twin of button.closest("dialog")?.querySelectorAll(".rg-chip") ?? [button]) {
        if (twin.getAttribute("data-tag") === tag) twin.setAttribute("aria-pressed", String(pressed));
      }
    };
    const state = { "aria-pressed": chosen.includes(tag), "aria-keyshortcuts": keys[tag] || null };
    const attributes = { ...state, "data-tone": tone, "data-tag": tag, onclick: press };
    return h("button.rg-btn.rg-chip", attributes, keys[tag] && keycap(keys[tag].toUpperCase()), tag);
  });
}

/**
 * @param {Session} session
 * @param {string} subject The case that the tags go on, whatever is on screen by then.
 * @param {(tag: string, subject: string) => boolean} toggle
 */
export function tagPicker(session, subject, toggle) {
  const { labelling } = session;
  const { tags, cause: given } = labelling.draft(subject);
  const first = (/** @type {Cause} */ cause) => Number(cause.name === given);
  const offering = labelling.causes.filter((cause) => cause.tags.length).sort((a, b) => first(b) - first(a));
  return [
    h("h3", null, "Tags of ", labelling.about(subject).id),
    h(
      ".rg-guidelines",
      null,
      offering.map((cause) => [
        h("div", null, badge(cause.title, cause.tone)),
        h(
          ".rg-row",
          null,
          tagButtons(cause, tags, (tag) => toggle(tag, subject), session.server.tag_keys),
        ),
      ]),
    ),
    newTag(session, given, (tag) => labelling.draft(subject).tags.includes(tag) || toggle(tag, subject)),
  ];
}

/**
 * @param {Session} session
 * @param {string | undefined} given
 * @param {(tag: string) => unknown} apply
 */
function newTag(session, given, apply) {
  const { causes } = session.labelling;
  const likely = given ?? session.labelling.causeWith("none").name;
  const options = causes.map(({ name, title }) =>
    h("option", { value: name, selected: name === likely }, title),
  );
  const menu = h("select.rg-input", { "aria-label": "The new tag's cause" }, options);
  const box = h("input.rg-input", {
    "aria-label": "New tag",
    "aria-keyshortcuts": NEW_TAG_KEY,
    placeholder: "New tag",
    maxlength: 60,
    required: true,
  });
  const trouble = h("span.rg-muted", { role: "alert" });
  const onsubmit = async (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    try {
      apply(await call("tag", { cause: menu.value, tag: box.value }));
      box.closest("dialog")?.close();
      session.poll();
    } catch (error) {
      trouble.textContent =
        error instanceof Refusal ? error.message : "The server did not answer. Try again.";
    }
  };
  const add = h("button.rg-btn", null, "Add");
  return h("form.rg-row.rg-new-tag", { onsubmit }, keycap(NEW_TAG_KEY), box, "under", menu, add, trouble);
}

/**
 * Works whatever in a dialog has this key, and says whether anything did.
 * @param {HTMLElement} dialog
 * @param {KeyboardEvent} event
 */
export function pressIn(dialog, event) {
  if (event.ctrlKey || event.metaKey) return false;
  const target = dialog.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key.toLowerCase())}"]`);
  if (!(target instanceof HTMLElement)) return false;
  event.preventDefault();
  if (target.matches("input")) target.focus();
  else if (!event.repeat) target.click();
  return true;
}

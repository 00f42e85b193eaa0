/** Talks to the app's own routes. */

const base = new URL("../", import.meta.url);
const TIMEOUT_MS = 20000;

/** The server understood and said no; `message` is for the user. Other errors mean it is away. */
export class Refusal extends Error {}

export async function call(name, body = {}, { keepalive = false, timeout = TIMEOUT_MS } = {}) {
  const response = await fetch(new URL(`api/${name}`, base), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(timeout),
    keepalive,
  });
  const [, file] = response.headers.get("Content-Disposition")?.match(/filename="(.+)"/) ?? [];
  if (response.ok) return file ? new File([await response.blob()], file) : response.json();
  const message = (await response.json().catch(() => null))?.error;
  throw message ? new Refusal(message) : new Error(`The server answered ${response.status}.`);
}

export const mediaUrl = (media) => new URL(`media/${media.digest}.${media.suffix}`, base).href;

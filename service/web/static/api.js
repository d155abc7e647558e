// The public API. Every failure becomes an error whose message a person can read.

import { h } from "./dom.js";
import { askForKey, storedKey } from "./key.js";
import { reworded } from "./words.js";

export class Problem extends Error {
  constructor(message, status = null) {
    super(message);
    this.status = status;
  }

  /** Whether the same request may work in a moment. */
  get passing() {
    return this.status === null || this.status >= 500;
  }
}

/** `path` is below /v1. A null or empty value in `query` is left out, and a list repeats its name. */
export async function request(method, path, { query = {}, json, body, headers = {}, signal } = {}) {
  const pairs = Object.entries(query).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  const search = new URLSearchParams(pairs.filter(([, value]) => value !== null && value !== ""));
  const content = json
    ? { body: JSON.stringify(json), headers: { ...headers, "Content-Type": "application/json" } }
    : {};
  for (;;) {
    const response = await send(`v1/${path}?${search}`, { method, body, headers, signal, ...content });
    if (response.ok) return response;
    if (response.status !== 401) throw await problemOf(response);
    if (!(await askForKey())) throw new Problem("This server needs an API key. Try again to enter one.", 401);
  }
}

export const call = async (method, path, options) => (await request(method, path, options)).json();
export const get = (path, options) => call("GET", path, options);

/** A plain link can't carry the key, so the file is fetched and then handed to the browser. */
export async function download(path, query, fileName) {
  const href = URL.createObjectURL(await (await request("GET", path, { query })).blob());
  h("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function send(url, options) {
  const authorization = storedKey() ? { Authorization: `Bearer ${storedKey()}` } : {};
  try {
    return await fetch(url, { ...options, headers: { ...options.headers, ...authorization } });
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new Problem("The server can't be reached. Check that it is running, and try again.");
  }
}

async function problemOf(response) {
  const problem = await response.json().catch(() => null); // A proxy's error page is not JSON.
  const detail = problem?.detail ?? `The server answered with status ${response.status}.`;
  return new Problem(reworded(String(detail)), response.status);
}

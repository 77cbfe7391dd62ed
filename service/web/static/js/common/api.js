// Requests to the REST API.

import { el } from "./dom.js";
import { address } from "./links.js";
import { replaceToken, token } from "./token.js";
import { refusal, rewording } from "./wording.js";

const SAVING_MS = 60_000;

/** What the service, or the way to it, complains of. */
export class Problem extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

const unreachable = () =>
  new Problem("unreachable", "The service does not answer. Check that it is running.");

async function send(url, options) {
  for (;;) {
    const sent = token();
    const headers = { ...options.headers, ...(sent && { Authorization: `Bearer ${sent}` }) };
    const response = await fetch(url, { ...options, headers }).catch(() => {
      throw unreachable();
    });
    if (response.ok) return response;
    let { code, detail, errors } = await read(response).catch(() => ({}));
    if (errors) detail = refusal(errors);
    if (code === "bad_host") code = "token_required"; // With the token, any host name will do.
    if (["token_required", "bad_token"].includes(code) && (await replaceToken(sent))) continue;
    throw new Problem(code ?? "unreachable", detail ?? `The service answered ${response.status}.`);
  }
}

/** The connection may also break in the middle of an answer. */
const read = (response) =>
  response
    .text()
    .then((text) => JSON.parse(text, rewording))
    .catch(() => {
      throw unreachable();
    });

export async function get(path, parameters, signal) {
  return read(await send(address(path, parameters), { signal }));
}

/** An object goes as JSON, and a `FormData` as it is. */
function posting(body) {
  const json = { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  return { method: "POST", ...(body instanceof FormData ? { body } : json) };
}

/** `options` are those of `fetch`. */
export async function post(path, body = {}, options = {}) {
  return read(await send(address(path), { ...options, ...posting(body) }));
}

export async function postFile(path, parameters, file, signal) {
  const headers = { "Content-Type": "application/octet-stream" };
  const options = { method: "POST", headers, body: file, signal };
  return read(await send(address(path, parameters), options));
}

export async function remove(path) {
  return read(await send(address(path), { method: "DELETE" }));
}

/** Save a file under the name that the service gives it. A plain link could not send the token. */
export async function download(path, body) {
  const response = await send(address(path), body ? posting(body) : {});
  const disposition = response.headers.get("Content-Disposition");
  const encoded = disposition.match(/filename\*=UTF-8''([^;]+)/)?.[1];
  const name = encoded ? decodeURIComponent(encoded) : disposition.match(/filename="?([^";]+)/)[1];
  const content = await response.blob().catch(() => {
    throw unreachable();
  });
  const href = URL.createObjectURL(content);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), SAVING_MS);
}

/** The lines of a JSON Lines answer, each as soon as it has come. */
export async function* stream(path, parameters, signal) {
  const headers = { Accept: "application/x-ndjson" };
  const response = await send(address(path, parameters), { headers, signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const { value, done } = await reader.read().catch(() => {
      throw unreachable();
    });
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    for (const line of lines) yield JSON.parse(line, rewording);
  }
}

/** Make a source of abort signals, each of which cancels the one before: the last request wins. */
export function latest() {
  let controller = null;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}

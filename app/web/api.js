// Calling the server: its token, its queue and its streams.
import { $, capital } from "./show.js";

const TRIES_WHEN_BUSY = 5;
let asking = null;

// Every request that is refused waits on the one form.
function askForToken(wasRefused) {
  return (asking ??= new Promise(resolve => {
    const wasHidden = $("app").hidden, focused = document.activeElement;
    $("viewer").close();
    $("app").hidden = true;
    $("gate").hidden = false;
    $("refusal").textContent = wasRefused ? "The server did not accept that token." : "";
    $("token").focus();
    $("gate").onsubmit = event => {
      event.preventDefault();
      sessionStorage.setItem("token", $("token").value.trim());
      $("gate").reset();
      $("gate").hidden = true;
      $("app").hidden = wasHidden;
      focused.focus();
      asking = null;
      resolve();
    };
  }));
}

// A message may start with a file's name, whose case must be kept.
export const reason = text => (/^[^:]*\.\w+:/.test(text) ? text : capital(text));

function failure({ error, warnings = [] }) {
  return new Error([...new Set([error.message, ...warnings])].map(reason).join(". ") + ".");
}

function lost(error) {
  throw error.name === "AbortError" ? error : new Error("The server is not answering.");
}

async function send(method, path, body, { signal, onEvent }) {
  if (body && !(body instanceof Blob)) body = new Blob([JSON.stringify(body)], { type: "application/json" });
  for (let tries = 1; ; ) {
    const token = sessionStorage.getItem("token");
    const headers = { Accept: onEvent ? "text/event-stream" : "application/json" };
    if (token) headers.Authorization = `Bearer ${token}`;
    const response = await fetch(path, { method, headers, body, signal }).catch(lost);
    if (response.ok) return response;
    // What stands in front of the server may refuse in its own way.
    const refusal = await response.json().catch(() => null);
    if (response.status === 401) {
      await askForToken(Boolean(token));
    } else if (response.status === 429 && tries++ < TRIES_WHEN_BUSY) {
      onEvent?.("progress", { name: "waiting for the server, which is busy" });
      await new Promise(resolve => setTimeout(resolve, 1e3 * (Number(response.headers.get("Retry-After")) || 1)));
    } else {
      throw refusal?.error?.message ? failure(refusal) : new Error(`The server answered ${response.status}.`);
    }
  }
}

async function follow(response, onEvent) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", name = ""; ; ) {
    const { value, done } = await reader.read().catch(lost);
    if (done) throw new Error("The server stopped before it had finished.");
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    for (const line of lines) {
      if (line.startsWith("event: ")) name = line.slice(7);
      if (!line.startsWith("data: ")) continue;
      const data = JSON.parse(line.slice(6));
      if (name === "result") return data;
      if (name === "error") throw failure(data);
      onEvent(name, data);
    }
  }
}

// The body is a file, or an object to send as JSON. With onEvent, the reply is streamed.
export async function call(method, path, body, options = {}) {
  const response = await send(method, `v1/${path}`, body, options);
  return options.onEvent ? follow(response, options.onEvent) : response.json().catch(lost);
}

// Gives signals of which each aborts the last, so that a slow reply cannot replace a newer one.
export function latest() {
  let controller;
  return () => {
    controller?.abort();
    return (controller = new AbortController()).signal;
  };
}

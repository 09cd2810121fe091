// Asking, and conversations.
import { call, latest } from "./api.js";
import { confidence, passage, warnings } from "./search.js";
import { $, count, duration, joined, make, para, progress, span } from "./show.js";
import { refresh } from "./tiers.js";

const FOLLOWED_PX = 160;

const words = (className, text) => make("p", { className, dir: "auto" }, text);
const reply = text => make("div", { className: "reply" }, words("words", text));

function cost({ ms, tokens, truncated }) {
  return [
    tokens.restored > 0 && ms.reading > 0 && span("saved", `Saved ${duration(ms.reading)} of reading`),
    span("", joined(`First token in ${duration(ms.first_token)}`, `${count(tokens.restored, "token")} restored`, truncated && "cut off")),
  ].filter(Boolean);
}

// Streams an answer into a reply, and says whether any of it came.
async function answer(into, path, body, signal) {
  const text = into.firstChild, verdict = para("verdict", "Thinking…");
  const onEvent = (name, data) => {
    if (name === "answer") text.append(data.text);
    verdict.textContent = name === "answer" ? "" : progress(data);
    into.dispatchEvent(new Event("grow"));
  };
  into.append(verdict);
  into.ariaBusy = "true";
  try {
    const result = await call("POST", path, { ...body, explain: true }, { signal, onEvent });
    const { sources } = result, query = body.question ?? body.message;
    text.textContent = result.answer.trim();
    verdict.replaceChildren(...(sources.length ? [confidence(result)] : []), ...cost(result), ...warnings(result));
    if (sources.length)
      into.append(make("details", { open: "question" in body }, make("summary", {}, count(sources.length, "source")),
        make("ol", { className: "hits" }, ...sources.map(hit => passage(hit, query)))));
    return true;
  } catch (error) {
    verdict.replaceChildren(signal.aborted ? "Stopped." : span("problem", error.message));
    return text.hasChildNodes();
  } finally {
    into.ariaBusy = "false";
    into.dispatchEvent(new Event("grow"));
    refresh();
  }
}

// While a form's work goes on, its button and Escape stop it. Enter does not, lest it be a slip.
function stoppable(form, field, work) {
  const button = form.querySelector("button"), label = button.textContent;
  let running = null;
  const stop = () => running?.abort();
  button.onclick = event => running && (event.preventDefault(), stop());
  form.onkeydown = event => {
    if (event.key === "Escape") stop();
    if (event.key !== "Enter" || event.target !== field || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  };
  form.onsubmit = async event => {
    event.preventDefault();
    if (running || !field.value.trim()) return;
    running = new AbortController();
    button.textContent = "Stop";
    await work(field.value.trim(), running.signal);
    running = null;
    button.textContent = label;
  };
  return stop;
}

stoppable($("ask-form"), $("question"), (question, signal) => {
  $("answer").replaceChildren(reply());
  return answer($("answer").firstChild, "ask", { question }, signal);
});

// ---- Conversations

const pathOf = name => `conversations/${encodeURIComponent(name)}`;
const complain = error => $("turns").append(para("problem", error.message));
const overhang = () => $("turns").getBoundingClientRect().bottom - $("chat-form").getBoundingClientRect().top;
const reveal = () => scrollBy(0, Math.max(0, Math.ceil(overhang())));
const opening = latest(), listing = latest();

function choose(name) {
  if (name && ![...$("conversations").options].some(option => option.value === name))
    $("conversations").add(new Option(name, name));
  $("conversations").value = name;
  $("naming").hidden = Boolean(name);
  $("forget-chat").hidden = !name;
}

export async function listConversations() {
  const signal = listing();
  try {
    const { conversations } = await call("GET", "conversations", null, { signal });
    const chosen = $("conversations").value;
    conversations.sort((a, b) => b.modified - a.modified);
    $("conversations").replaceChildren(new Option("A new one", ""),
      ...conversations.map(({ session, turns }) => new Option(`${session} (${count(turns, "turn")})`, session)));
    choose(chosen);
  } catch (error) {
    if (!signal.aborted) complain(error);
  }
}

async function open(name) {
  const signal = opening();
  choose(name);
  $("turns").replaceChildren();
  if (!name) return;
  try {
    const { messages } = await call("GET", pathOf(name), null, { signal });
    const shown = { system: text => words("quiet", text), user: text => words("said", text), assistant: reply };
    $("turns").prepend(...messages.map(({ role, content }) => shown[role](content)));
    reveal();
  } catch (error) {
    if (!signal.aborted) complain(error);
  }
}

const stopChat = stoppable($("chat-form"), $("message"), async (message, signal) => {
  const now = new Date().toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "medium" });
  const name = $("conversations").value || $("name").value.trim() || now, space = $("space").value || undefined;
  const isNew = !$("conversations").value, into = reply();
  // A name that is taken resumes that conversation, so its past is shown.
  if (isNew && [...$("conversations").options].some(option => option.value === name)) await open(name);
  $("message").value = "";
  $("turns").append(words("said", message), into);
  // Whoever has scrolled up to read is left there.
  into.addEventListener("grow", () => overhang() < FOLLOWED_PX && reveal());
  reveal();
  const wasHeard = await answer(into, `${pathOf(name)}/messages`, { message, space }, signal);
  if (into.isConnected && wasHeard) {
    choose(name);
    $("name").value = "";
  } else if (into.isConnected) {
    $("message").value ||= message;
    if (isNew) $("name").value = name; // the server may have begun it even so
  }
  listConversations();
});

$("conversations").onchange = () => {
  stopChat();
  open($("conversations").value);
};

$("forget-chat").onclick = async () => {
  const name = $("conversations").value;
  if (!confirm(`Forget the conversation “${name}”?`)) return;
  stopChat();
  await call("DELETE", pathOf(name)).then(() => open(""), complain);
  $("conversations").focus();
  listConversations();
  refresh();
};

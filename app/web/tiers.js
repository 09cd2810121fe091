// What the store holds, and what the server is doing.
import { call, reason } from "./api.js";
import { $, count, joined, number, progress, size, write } from "./show.js";

const BRISK_MS = 400, RETRY_MS = 2000, IDLE_MS = 10000;
const STALLED_MS = 5000; // with --no-read, what is unread stays so

export const store = Object.assign(new EventTarget(), { stats: null });
let timer, isPolling = false, isStale = false, movedAt = 0;

function showTier(id, bytes, part, whole, note) {
  const tier = $(id);
  write(tier.querySelector("dd"), bytes);
  Object.assign(tier.querySelector("meter"), { max: whole || 1, value: part });
  write(tier.querySelector("span"), note);
}

function showTiers({ bytes, cold, tokens, passages, unread, passages_with_kv: warm, model }) {
  const used = bytes.passage_kv + bytes.prefix_kv;
  const share = part => (part && part < passages ? `${number(part)} of ${count(passages, "passage")}`
    : (part > 1 ? "All " : "") + count(part, "passage"));
  write($("holdings"), tokens ? joined(model?.split("/").pop(), `${count(tokens, "token")} read`) : "Nothing read yet");
  showTier("text", size(bytes.text), passages, passages, `${share(passages)}, never evicted`);
  showTier("keys", size(bytes.search_keys + bytes.vectors), passages - unread, passages,
    `${share(passages - unread)}, never evicted`);
  showTier("warm", size(used), warm, passages,
    share(warm) + (bytes.prefix_kv ? `; ${size(bytes.prefix_kv)} of prefixes and chats` : ""));
  showTier("budget", bytes.kv_budget ? size(bytes.kv_budget) : "", used, bytes.kv_budget,
    bytes.kv_budget ? `${size(Math.max(0, bytes.kv_budget - used))} left for warm KV` : "Set when the model first reads");
  showTier("cold", size(cold.bytes), cold.passages, passages,
    cold.place ? share(cold.passages) + (cold.budget ? `, within ${size(cold.budget)}` : "") : "No cold store is set");
}

function showState(className, state, problem = "") {
  $("state").className = className;
  write($("state"), state);
  write($("problem"), problem);
}

function showActivity({ unread, server: { activity, problem, model_loaded } }) {
  $("activity").hidden = !activity;
  if (activity) {
    write($("activity-label"), progress(activity));
    if (activity.total) $("progress").value = activity.done / activity.total;
    else $("progress").removeAttribute("value");
    showState("busy", activity.unit === "bytes" ? "Preparing the model" : "Reading");
  } else if (problem) {
    showState("amiss", "Cannot read", `${reason(problem)}. What is unread can still be found by its words.`);
  } else {
    showState("", unread ? `${count(unread, "passage")} unread` : model_loaded ? "Ready, model loaded" : "Ready");
  }
}

// Returns how long to wait before looking again.
async function poll() {
  let stats;
  try {
    stats = await call("GET", "stats");
  } catch (error) {
    $("activity").hidden = true;
    showState("amiss", "Not connected", `${error.message} This page will keep trying.`);
    return RETRY_MS;
  }
  const before = store.stats;
  store.stats = stats;
  showTiers(stats);
  showActivity(stats);
  if (stats.unread !== before?.unread) movedAt = Date.now();
  if (stats.documents !== before?.documents) store.dispatchEvent(new Event("change"));
  return stats.server.activity || (stats.unread && Date.now() - movedAt < STALLED_MS) ? BRISK_MS : IDLE_MS;
}

export async function refresh() {
  isStale = isPolling;
  if (isPolling) return;
  clearTimeout(timer);
  isPolling = true;
  const pause = await poll();
  isPolling = false;
  timer = setTimeout(() => document.hidden || refresh(), isStale ? 0 : pause);
}

document.addEventListener("visibilitychange", () => document.hidden || refresh());

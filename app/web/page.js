// Choosing the view. Each module attaches itself to its part of the page.
import { listConversations } from "./answers.js";
import { $, capital } from "./show.js";
import { refresh, store } from "./tiers.js";
import "./upload.js";

const FIELDS = { search: "query", ask: "question", chat: "message", documents: "documents-view" };
const current = () => (Object.hasOwn(FIELDS, location.hash.slice(1)) ? location.hash.slice(1) : "search");

function arrange() {
  const view = current(), isBare = store.stats.documents === 0 && view !== "chat";
  $("app").hidden = !$("gate").hidden;
  $("welcome").hidden = !isBare;
  for (const name in FIELDS) $(`${name}-view`).hidden = isBare || name !== view;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  document.title = `${capital(view)} · Engram`;
}

// On a phone, focus would raise the keyboard over half of what was asked for.
function focusField() {
  if (!matchMedia("(pointer: coarse)").matches)
    $($("welcome").hidden ? FIELDS[current()] : "begin").focus({ preventScroll: true });
}

function enter() {
  if (!store.stats) return;
  arrange();
  focusField();
  if (current() === "chat") listConversations();
}

addEventListener("hashchange", enter);
store.addEventListener("change", enter, { once: true });
store.addEventListener("change", () => {
  const wasWelcomed = document.activeElement === $("begin");
  arrange();
  if (wasWelcomed) focusField();
});
refresh();

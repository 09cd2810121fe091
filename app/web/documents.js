// Listing, viewing and forgetting documents.
import { call, latest } from "./api.js";
import { $, count, date, joined, make, para, size } from "./show.js";
import { refresh, store } from "./tiers.js";

const PAGE = 50, PIECE_BYTES = 1 << 16, LINES_BEFORE = 5;
const viewing = latest(), listing = latest();

const pathOf = ({ id, space }, fields) => `documents/${encodeURIComponent(id)}?${new URLSearchParams({ space, ...fields })}`;

async function showPiece(record, from) {
  const signal = viewing();
  if (!from.offset) $("viewer-text").replaceChildren();
  $("viewer-problem").textContent = "";
  $("viewer-body").focus();
  $("later").hidden = true;
  if (!from.offset) $("earlier").hidden = from.line === 1;
  try {
    const { text, next_offset } = await call("GET", pathOf(record, { ...from, limit: PIECE_BYTES }), null, { signal });
    const passage = record.text?.trim(), at = passage ? text.indexOf(passage) : -1;
    const mark = at >= 0 && make("mark", {}, passage);
    $("viewer-text").append(...(mark ? [text.slice(0, at), mark, text.slice(at + passage.length)] : [text]));
    if (mark && from.line > 1) mark.scrollIntoView({ block: "nearest" });
    $("later").hidden = !next_offset;
    $("later").onclick = () => showPiece(record, { offset: next_offset });
  } catch (error) {
    if (!signal.aborted) $("viewer-problem").textContent = error.message;
  }
}

// Given a hit, it opens at that passage.
function view(record) {
  $("viewer-title").textContent = joined(record.title, record.id);
  $("earlier").onclick = () => showPiece(record, { line: 1 });
  $("viewer").showModal();
  showPiece(record, { line: Math.max(1, (record.lines?.[0] ?? 1) - LINES_BEFORE) });
}

export const link = record => make("button", { className: "link", onclick: () => view(record) }, record.title || record.id);

export const whereabouts = ({ id, title, space }) => joined(title && id, space !== "default" && `in ${space}`);

async function forget(record) {
  if (!confirm(`Forget “${record.id}”, and all that the model made of it?`)) return;
  try {
    await call("DELETE", pathOf(record));
    $("listing").textContent = `Forgot ${record.id}.`;
    $("documents-view").focus({ preventScroll: true });
  } catch (error) {
    $("listing").textContent = error.message;
  }
  refresh();
}

function row(record) {
  const facts = joined(whereabouts(record), size(record.bytes), count(record.passages, "passage"), date(record.modified));
  return make("li", {}, make("div", {}, link(record), para("quiet", facts)),
    make("button", { className: "danger", ariaLabel: `Forget ${record.id}`, onclick: () => forget(record) }, "Forget"));
}

// The server has no list of spaces, so these are the ones that the listed documents are in.
function offerSpaces(records) {
  const offered = new Set([...$("space").options].map(option => option.value));
  for (const space of new Set(records.map(record => record.space)))
    if (!offered.has(space)) $("space").add(new Option(`Space: ${space}`, space), $("space").length - 1);
}

async function list(offset, limit) {
  const signal = listing();
  try {
    const { documents, next_offset } = await call("GET", `documents?offset=${offset}&limit=${limit}`, null, { signal });
    const rows = documents.map(row);
    if (offset) $("shelf").append(...rows);
    else $("shelf").replaceChildren(...rows);
    if (offset) rows[0]?.querySelector("button").focus();
    $("more").hidden = !next_offset;
    $("more").onclick = () => list(next_offset, PAGE);
    offerSpaces(documents);
  } catch (error) {
    if (!signal.aborted) $("listing").textContent = error.message;
  }
}

$("space").append(new Option("Documents", "default"), new Option("Itself only", ""));
$("viewer").onclick = event => {
  if (event.target === $("viewer")) $("viewer").close(); // the backdrop
};
store.addEventListener("change", () => list(0, Math.min(10000, Math.max(PAGE, $("shelf").children.length))));

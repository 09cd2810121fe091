// Searching, and showing passages with the words that mattered.
import { call, latest, reason } from "./api.js";
import { link, whereabouts } from "./documents.js";
import { $, capital, count, duration, joined, make, para, percent, progress, span } from "./show.js";

const WIDTH = 300, LEAD = 60; // characters: of an excerpt, and before its first mark
const STEM = 5, STRONG_SHARE = 0.2;
const LETTER = String.raw`[\p{L}\p{N}\p{M}]`;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
const COMMON = /^(an?|and|are|at|by|do|does|for|how|in|is|it|of|on|or|the|to|was|what|when|where|which|who|why)$/i;

const literal = word => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
const whole = (word, ending = "") =>
  UNSPACED.test(word) ? literal(word) : `(?<!${LETTER})${literal(word)}${ending}(?!${LETTER})`;

// Until the model has read a passage, the query's own words are all there is to mark.
function terms({ attended = [] }, query) {
  if (attended.length) return attended.map(({ word, share }) => [new RegExp(whole(word), "gu"), share, word]);
  const words = [...new Intl.Segmenter("en", { granularity: "word" }).segment(query)]
    .filter(part => part.isWordLike).map(part => part.segment);
  return words.map(word => {
    const stem = [...word].slice(0, STEM);
    return [new RegExp(whole(stem.join(""), stem.length < STEM ? "s?" : `${LETTER}*`), "giu"), STRONG_SHARE, word];
  });
}

// A common word recurs all over a passage, so it is marked only beside a telling one.
function findMarks(text, sought) {
  const marks = sought
    .flatMap(term => [...text.matchAll(term[0])].map(found => ({ at: found.index, end: found.index + found[0].length, term })))
    .sort((a, b) => a.at - b.at);
  const telling = marks.filter(({ term: [, , word] }) => !COMMON.test(word));
  return marks.filter(({ at, end }) => !telling.length || telling.some(other => at <= other.end + 1 && other.at <= end + 1));
}

// The stretch that holds the most weight, with each word counted once.
function bestStart(marks, length) {
  let best = 0, most = 0;
  for (const { at } of marks) {
    const seen = new Set(marks.filter(mark => mark.at >= at && mark.end <= at + WIDTH - LEAD).map(mark => mark.term));
    const weight = [...seen].reduce((sum, [, share]) => sum + share, 0);
    if (weight > most) [best, most] = [at, weight];
  }
  return Math.max(0, Math.min(best - LEAD, length - WIDTH));
}

// Back to the start of a word, or in a text without spaces to that of a character.
function boundary(text, at) {
  if (at >= text.length) return text.length;
  const word = Math.max(text.lastIndexOf(" ", at), text.lastIndexOf("\n", at)) + 1;
  return at - word < 30 ? word : at - /[\udc00-\udfff]/.test(text[at]);
}

function excerpt(hit, query) {
  // Lines of prose are joined, but headings, rows and items keep their own. Rules say nothing.
  const text = hit.text.replace(/^[-|:= ]{3,}\n/gm, "").trim().replace(/\s+(?=(\S\S?))/g, (gap, next) =>
    /\n\s*\n/.test(gap) || (gap.includes("\n") && /^[#|]|^[-*]$/.test(next)) ? "\n" : " ");
  const marks = findMarks(text, terms(hit, query));
  const start = bestStart(marks, text.length), stop = boundary(text, start + WIDTH);
  let done = boundary(text, start);
  const parts = [done > 0 && "… "];
  for (const { at, end, term: [, share] } of marks) {
    if (at < done || end > stop) continue;
    parts.push(text.slice(done, at), make("mark", { className: share >= STRONG_SHARE ? "strong" : "" }, text.slice(at, end)));
    done = end;
  }
  return make("p", { className: "excerpt", dir: "auto" }, ...parts, text.slice(done, stop).trimEnd(), stop < text.length && " …");
}

const range = (unit, [first, last]) => (first === last ? `${unit} ${first}` : `${unit}s ${first}–${last}`);

export function passage(hit, query) {
  const attended = hit.attended?.map(({ word, share }) => `${word}\u00a0${percent(share)}`).join(", ");
  return make("li", {},
    make("h3", {}, link(hit), span("quiet", joined(whereabouts(hit), hit.pages ? range("page", hit.pages) : range("line", hit.lines)))),
    excerpt(hit, query),
    attended && para("quiet attended", `Attended: ${attended}`));
}

export function confidence({ confidence: level, probability }) {
  return make("span", { className: `confidence ${level}`, title: "The chance that the first passage holds the answer" },
    `${capital(level)} confidence, ${percent(probability)}`);
}

export const warnings = result => (result.warnings ?? []).map(text => span("problem", reason(text)));

const searching = latest();

$("search-form").onsubmit = async event => {
  event.preventDefault();
  const query = $("query").value.trim(), signal = searching();
  const tell = (...parts) => $("verdict").replaceChildren(...parts);
  if (!query) return;
  tell("Searching…");
  try {
    const result = await call("POST", "search", { query, k: 10, explain: true }, { signal, onEvent: (_, data) => tell(progress(data)) });
    const { hits, by, ms } = result;
    $("hits").replaceChildren(...hits.map(hit => passage(hit, query)));
    if (!hits.length) tell(span("", "Nothing was found. Try other words."), ...warnings(result));
    else tell(confidence(result), span("", `${count(hits.length, "passage")} by ${by.join(" and ")}, in ${duration(ms.total)}`), ...warnings(result));
  } catch (error) {
    if (signal.aborted) return;
    $("hits").replaceChildren();
    tell(span("problem", error.message));
  }
};

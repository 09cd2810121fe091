// Making elements, and putting figures into words.

export const $ = id => document.getElementById(id);

// Strings become text nodes, which is all that keeps stored markup from being obeyed.
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

export const span = (className, ...children) => make("span", { className }, ...children);
export const para = (className, ...children) => make("p", { className }, ...children);

// A live region is read out whenever it is written to, even with the same words.
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export const number = n => n.toLocaleString("en-GB");
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
export const percent = share => `${Math.round(100 * share)}%`;
export const capital = text => text.charAt(0).toUpperCase() + text.slice(1);
export const joined = (...parts) => parts.filter(Boolean).join(" · ");

export function size(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  let unit = 0;
  for (; bytes >= 1024 && unit < units.length - 1; unit++) bytes /= 1024;
  return `${bytes.toFixed(unit && bytes < 100 ? 1 : 0)} ${units[unit]}`;
}

export function duration(ms) {
  if (ms < 999.5) return `${Math.max(1, Math.round(ms))} ms`;
  return ms < 100e3 ? `${(ms / 1e3).toFixed(1)} s` : `${Math.round(ms / 60e3)} min`;
}

export function date(seconds) {
  return new Date(1e3 * seconds).toLocaleDateString("en-GB", { dateStyle: "medium" });
}

export function progress({ name, unit, done, total }) {
  if (!total) return `${capital(name)}…`;
  const amount = unit === "bytes" ? `${size(done)} of ${size(total)}` : `${number(done)} of ${number(total)} ${unit}`;
  return `${capital(name)}: ${amount}`;
}

// Adding files, by a drop or a picker.
import { call, reason } from "./api.js";
import { $, count, joined, make, number, span } from "./show.js";
import { refresh, store } from "./tiers.js";

const MOST_LISTED = 200; // of the files that went well; every refusal is listed
let queue = Promise.resolve(), pending = 0, stored = 0, refused = 0, hadHidden = false;

// In a folder, such names are tools' own files, and may hold secrets.
function leaveOut(path) {
  const isHidden = path.includes("/.");
  hadHidden ||= isHidden;
  return isHidden;
}

async function* walk(entry) {
  const name = entry.fullPath.slice(1);
  if (leaveOut(name)) return;
  if (entry.isFile) return yield [name, () => new Promise((...ends) => entry.file(...ends))];
  const reader = entry.createReader();
  for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length; )
    for (const child of batch) yield* walk(child);
}

function* named(files) {
  for (const file of files)
    if (!leaveOut(file.webkitRelativePath)) yield [file.webkitRelativePath || file.name, () => file];
}

function outcome({ added, updated, unchanged }) {
  const parts = Object.entries({ added, updated, unchanged }).filter(([, n]) => n);
  return parts.map(([what, n]) => (added + updated + unchanged > 1 ? `${number(n)} ${what}` : what)).join(", ");
}

function list(name, status, problem) {
  const row = make("li", {}, span("", name), span("", status), problem && span("problem", problem));
  if (problem) $("uploads").prepend(row);
  else if (stored <= MOST_LISTED) $("uploads").append(row);
  $("uploads").hidden = false;
}

async function upload(name, open) {
  try {
    const tally = await call("POST", `files?name=${encodeURIComponent(name)}`, await open());
    stored++;
    list(name, outcome(tally), tally.warnings?.map(reason).join(". "));
  } catch (error) {
    refused++;
    list(name, "refused", error.message);
  }
}

// One file at a time, so that a large folder cannot fill the server's queue.
function add(sources) {
  if (pending++ === 0) {
    stored = refused = 0;
    hadHidden = false;
    $("uploads").replaceChildren();
    $("uploads").hidden = true;
    $("uploaded").textContent = "Adding…";
    $("uploaded").scrollIntoView({ block: "nearest" });
  }
  queue = queue.then(async () => {
    let lookedAt = Date.now();
    try {
      for (const source of sources)
        for await (const [name, open] of source) {
          await upload(name, open);
          if (Date.now() - lookedAt < 500) continue;
          lookedAt = Date.now();
          refresh();
        }
    } catch (error) {
      list("A folder", "not read", error.message);
    }
    if (--pending === 0)
      $("uploaded").textContent = joined(`${count(stored, "file")} stored`, refused && `${refused} refused`,
        hadHidden && "hidden ones left out");
    await refresh();
    store.dispatchEvent(new Event("change"));
  });
}

for (const [button, input] of [["begin", "files"], ["pick-files", "files"], ["pick-folder", "folder"]]) {
  $(button).onclick = () => $(input).click();
  $(input).onchange = () => {
    add([named([...$(input).files])]);
    $(input).value = "";
  };
}

const hasFiles = event => event.dataTransfer.types.includes("Files");

document.ondragover = event => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  document.body.classList.add("dropping");
};

document.ondragleave = event => {
  if (!event.relatedTarget) document.body.classList.remove("dropping");
};

document.ondrop = event => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  document.body.classList.remove("dropping");
  // The items are gone once this handler returns.
  add([...event.dataTransfer.items].filter(item => item.kind === "file").map(item => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? walk(entry) : named([item.getAsFile()]);
  }));
};

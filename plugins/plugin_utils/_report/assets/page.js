"use strict";

const all = (selector, from = document) => [...from.querySelectorAll(selector)];
const byId = id => document.getElementById(id);
const numbers = text => (text ? text.split(" ").map(Number) : []);
const formatted = number => number.toLocaleString("en");

// What the filter searches, each as field:value. Hosts and slices list the numbers of their own.
const terms = JSON.parse(byId("terms").textContent).map(term => {
  const colon = term.indexOf(":");
  return { field: term.slice(0, colon), value: term.slice(colon + 1).toLowerCase() };
});
const FIELDS = "host layout model driver is finding vnpu template state idle pid command container".split(" ");
const PROSE = ["command", "finding"];

const tiles = new Map(all("#map a").map(tile => [tile.dataset.host, tile]));
const hosts = all("article").map(element => {
  const slices = all("button", element).map(button => ({ button, terms: numbers(button.dataset.terms), found: false }));
  return {
    element,
    slices,
    tile: tiles.get(element.dataset.host),
    terms: [...new Set([...numbers(element.dataset.terms), ...slices.flatMap(slice => slice.terms)])],
    cells: numbers(element.dataset.cells),
    counts: numbers(element.dataset.counts),
  };
});

// The filter

/** For each term, whether the word matches it. */
function matches(word) {
  const named = FIELDS.find(field => word.startsWith(field + ":"));
  const typed = named ? word.slice(named.length + 1) : word;
  const text = typed.replace(/^"(.*?)"?$/s, "$1");
  const where = test => terms.map(term => (!named || term.field === named) && test(term));
  if (!text) return where(() => true);
  // Facts have the first 12 digits of a container's id, and people paste all 64.
  const name = text.match(/^(?:[\w-]+:\/\/)?([0-9a-f]{12})[0-9a-f]{52}$/)?.[1] ?? text;
  const exact = where(term => term.value === name && !PROSE.includes(term.field));
  if (exact.includes(true)) return exact;
  if (text.includes("*")) return where(term => fitsPattern(term.value, text.split("*")));
  const wantsName = named || text !== typed;
  return where(term => (!wantsName || PROSE.includes(term.field)) && term.value.includes(text));
}

/** Whether the value is these parts, in order, with anything between them. */
function fitsPattern(value, parts) {
  let position = parts[0].length;
  for (const part of parts.slice(1, -1)) {
    const start = value.indexOf(part, position);
    if (start < 0) return false;
    position = start + part.length;
  }
  return value.startsWith(parts[0]) && value.slice(position).endsWith(parts.at(-1));
}

function applyFilter() {
  const words = byId("filter").value.toLowerCase().match(/(?:[^\s"]|"[^"]*"?)+/g) ?? [];
  if (byId("idle").value) words.push(byId("idle").value.toLowerCase());
  if (byId("problems").checked) words.push("is:problem");
  const wanted = words.map(matches);
  const shown = new Set(hosts.filter(host => wanted.every(match => host.terms.some(term => match[term]))));
  for (const host of hosts) {
    host.element.toggleAttribute("hidden", !shown.has(host));
    host.tile?.classList.toggle("out", !shown.has(host));
  }
  const size = `${formatted(hosts.length)} host${hosts.length === 1 ? "" : "s"}`;
  byId("shown").textContent = words.length ? `${formatted(shown.size)} of ${size}` : size;
  byId("clear").hidden = !words.length;
  byId("nothing").hidden = shown.size > 0 || !words.length;
  addUp(shown);
  markSlices(shown, wanted);
}

function addUp(shown) {
  const sums = [];
  for (const host of shown) host.cells.forEach((cell, index) => (sums[cell] = (sums[cell] ?? 0) + host.counts[index]));
  for (const element of all("[data-total]")) {
    const sum = sums[element.dataset.total] ?? 0;
    element.textContent = formatted(sum);
    element.classList.toggle("zero", !sum);
  }
  for (const row of all(".optional")) row.hidden = !row.querySelector("[data-total]:not(.zero)");
}

/** Outlines the slices that the filter names, and opens the first of them unless its host has more. */
function markSlices(shown, wanted) {
  const found = [];
  for (const host of shown) {
    const ofSlices = wanted.filter(match => host.slices.some(slice => slice.terms.some(term => match[term])));
    for (const slice of host.slices) {
      const now = ofSlices.length > 0 && ofSlices.every(match => slice.terms.some(term => match[term]));
      if (now !== slice.found) slice.button.classList.toggle("found", (slice.found = now));
    }
    if (!found.length) found.push(...host.slices.filter(slice => slice.found));
  }
  showDetails(found.length === 1 ? found[0].button : null);
}

// A slice's details

const details = Object.assign(document.createElement("p"), { className: "details", role: "status" });
let opened = null;

function showDetails(button) {
  opened?.removeAttribute("aria-expanded");
  opened = button;
  if (!button) return details.remove();
  button.setAttribute("aria-expanded", "true");
  button.closest(".chip").after(details);
  details.textContent = button.title;
}

// The filter lives in the address

let typing = false;

function readAddress() {
  const saved = new URLSearchParams(location.hash.slice(1));
  byId("filter").value = saved.get("q") ?? "";
  byId("idle").value = saved.get("idle") ?? "";
  byId("problems").checked = saved.has("problems");
  typing = false;
  applyFilter();
}

/** A run of keystrokes is one step for the Back button. */
function writeAddress(event) {
  const chosen = new URLSearchParams([...new FormData(byId("controls"))].filter(([, value]) => value));
  const keystroke = event.target.id === "filter";
  applyFilter();
  history[typing && keystroke ? "replaceState" : "pushState"](null, "", `#${chosen}`);
  typing = keystroke;
}

// Ages, which grow while the file lies on a disk

function showAges() {
  const relative = new Intl.RelativeTimeFormat("en");
  for (const time of all("time")) {
    const seconds = Math.max(0, (Date.now() - Date.parse(time.dateTime)) / 1000);
    const [unit, length] = seconds >= 172800 ? ["day", 86400] : seconds >= 7200 ? ["hour", 3600] : ["minute", 60];
    const age = seconds < 60 ? "just now" : relative.format(-Math.floor(seconds / length), unit);
    time.title ||= time.textContent;
    time.textContent = time.closest("#top") ? `${age} (${time.title})` : age;
    time.classList.toggle("late", seconds > document.body.dataset.oldAfter);
  }
  byId("outdated").hidden = !byId("outdated").querySelector(".late");
  document.body.classList.toggle("outdated", !byId("outdated").hidden);
}

for (const control of byId("controls").elements) control.addEventListener("input", writeAddress);
byId("controls").addEventListener("submit", event => event.preventDefault());
byId("filter").addEventListener("change", () => (typing = false));
addEventListener("hashchange", readAddress);
document.querySelector("main").addEventListener("click", event => {
  const button = event.target.closest("button");
  if (button) showDetails(button === opened ? null : button);
});
addEventListener("keydown", event => {
  if (event.key === "Escape") showDetails(null);
  if (event.key === "/" && event.target !== byId("filter")) {
    event.preventDefault();
    byId("filter").focus();
  }
});
readAddress();
showAges();
setInterval(showAges, 60000);

// Elements, dates, links and matching. Crawled text only ever becomes a text node.

const byId = (id) => document.getElementById(id);

/** Make an element. `name` is "tag.class.class"; children that are null, false or "" are left out. */
function el(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = ["svg", "path"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") node.addEventListener(key, value);
    else node.setAttribute(key, value);
  }
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

const narrow = () => matchMedia("screen and (max-width: 1040px)").matches;

function reveal(node) {
  node.focus({ preventScroll: true });
  node.scrollIntoView({ block: "start" });
}

const counted = (number, one, many = one + "s") => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
const listed = (...parts) => parts.filter(Boolean).join(" · ");

function grouped(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) {
    if (!groups.has(keyOf(row))) groups.set(keyOf(row), []);
    groups.get(keyOf(row)).push(row);
  }
  return groups;
}

// A day is a number counted from 1970, read in UTC, so that no reader's time zone moves it.
const DAY = 86400000;
const MONTHS = "January February March April May June July August September October November December".split(" ");
const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
const dateOf = (day) => new Date(day * DAY);
const isoDate = (day) => dateOf(day).toISOString().slice(0, 10);
const parseDay = (text) => (/^\d{4}-\d\d-\d\d$/.test(text) && !isNaN(Date.parse(text)) ? Date.parse(text) / DAY : null);
const yearOf = (day) => dateOf(day).getUTCFullYear();
const monthOf = (day) => MONTHS[dateOf(day).getUTCMonth()];
const weekdayOf = (day) => WEEKDAYS[dateOf(day).getUTCDay()];
const dayAndMonth = (day) => `${dateOf(day).getUTCDate()} ${monthOf(day).slice(0, 3)}`;
const shortDate = (day) => `${dayAndMonth(day)} ${yearOf(day)}`;
const longDate = (day) => `${dateOf(day).getUTCDate()} ${monthOf(day)} ${yearOf(day)}`;

function period(first, last) {
  if (first === last) return shortDate(first);
  return `${yearOf(first) === yearOf(last) ? dayAndMonth(first) : shortDate(first)} – ${shortDate(last)}`;
}

// All that the reader chose lies in the address, so that a copied link shows the same thing.
const CHOICES = ["story", "date", "q", "from", "to", "sort", "all"];

function readState() {
  const given = new URLSearchParams(location.hash.slice(1));
  const state = Object.fromEntries(CHOICES.map((name) => [name, given.get(name) ?? ""]));
  const [first, last] = [parseDay(state.from), parseDay(state.to)];
  const words = folded(state.q).match(/[\p{L}\p{N}]+/gu) ?? [];
  return {
    ...state,
    from: first === null ? "" : isoDate(first),
    to: last === null ? "" : isoDate(last),
    first,
    last,
    dated: first !== null || last !== null,
    covers: (day) => (first === null || day >= first) && (last === null || day <= last),
    // A word matches the start of a word, except in scripts that have no spaces.
    patterns: words.map((word) => new RegExp(/^[\0-\u0dff]/.test(word) ? `(?<![\\p{L}\\p{N}])${word}` : word, "gu")),
  };
}

function address(state, changed = {}) {
  const chosen = CHOICES.map((name) => [name, changed[name] ?? state[name]]).filter(([, value]) => value);
  return `#${new URLSearchParams(chosen)}`;
}

/** Drop case and accents, and keep each letter in its place so that a match can be marked in the original. */
function folded(text) {
  return text.replace(/[^\0-\x7f]/g, (char) => (char < "\u2000" ? char.normalize("NFD")[0] : char)).toLowerCase();
}

const holds = (foldedText, patterns) => patterns.every((pattern) => foldedText.search(pattern) >= 0);

function marked(text, patterns) {
  const plain = folded(text);
  const spans = patterns.flatMap((pattern) =>
    [...plain.matchAll(pattern)].map((m) => [m.index, m.index + m[0].length]),
  );
  const parts = [];
  let done = 0;
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
    if (start < done) continue;
    parts.push(text.slice(done, start), el("mark", {}, text.slice(start, end)));
    done = end;
  }
  return el("bdi", {}, parts, text.slice(done));
}

/** Name an article's source, as a link if it has a web address. */
function sourceLink(article) {
  const name = el("bdi", {}, article.source || "Source not given");
  if (!/^https?:\/\//i.test(article.url ?? "")) return el("span.source", {}, name);
  return el("a.source", { href: article.url, target: "_blank", rel: "noopener noreferrer" }, name);
}

const badge = (words) => el("span.badge", {}, words);

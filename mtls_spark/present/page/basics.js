// Elements, dates, links and lists. Crawled text only ever becomes a text node.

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
const yearOf = (day) => dateOf(day).getUTCFullYear();
const monthOf = (day) => MONTHS[dateOf(day).getUTCMonth()];
const weekdayOf = (day) => WEEKDAYS[dateOf(day).getUTCDay()];
const dayAndMonth = (day) => `${dateOf(day).getUTCDate()} ${monthOf(day).slice(0, 3)}`;
const shortDate = (day) => `${dayAndMonth(day)} ${yearOf(day)}`;
const longDate = (day) => `${dateOf(day).getUTCDate()} ${monthOf(day)} ${yearOf(day)}`;

/** Read YYYY-MM-DD, or give null. Left to itself, a browser takes 31 February for a day in March. */
function parseDay(text) {
  const day = /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(text) / DAY : NaN;
  return !isNaN(day) && isoDate(day) === text ? day : null;
}

function period(first, last) {
  if (first === last) return shortDate(first);
  return `${yearOf(first) === yearOf(last) ? dayAndMonth(first) : shortDate(first)} – ${shortDate(last)}`;
}

/** Name an article's source, as a link if it has a web address. */
function sourceLink(article) {
  const name = el("bdi", {}, article.source || "Source not given");
  if (!/^https?:\/\//i.test(article.url ?? "")) return el("span.source", {}, name);
  return el("a.source", { href: article.url, target: "_blank", rel: "noopener noreferrer" }, name);
}

const badge = (words) => el("span.badge", {}, words);
const outlets = (number) => (number ? ` from ${counted(number, "outlet")}` : "");
const support = (entry) => counted(entry.reports, "report") + (entry.reports > 1 ? outlets(entry.sources) : "");

// The lists and panels that the reader has opened, which stay so when the page is drawn again.
const unfolded = new Set();

/** A fold whose `content` is made only when it opens. */
function fold(name, summary, content, forced = false) {
  const node = el("details", { id: `more-${name}` }, el("summary", {}, summary));
  const fill = () => node.childElementCount > 1 || node.append(el("div", {}, content()));
  node.firstChild.addEventListener("click", () => unfolded[node.open ? "delete" : "add"](name));
  node.addEventListener("toggle", fill);
  node.open = forced || unfolded.has(name);
  if (node.open) fill();
  return node;
}

/** The same as a button and its panel, which may lie apart. */
function disclosure(name, words, content) {
  const panel = el("div.evidence");
  const show = (open) => {
    panel.hidden = !open;
    button.setAttribute("aria-expanded", open);
    panel.replaceChildren(open ? el("div", {}, content()) : "");
    unfolded[open ? "add" : "delete"](name);
  };
  const button = el("button.link.why", { type: "button", click: () => show(panel.hidden) }, words);
  show(unfolded.has(name));
  return [button, panel];
}

/** A list that shows its first rows, and the rest on request or in print. `view` makes a row's item. */
function foldedList(name, rows, shown, view, state) {
  const list = (own) => el("ul", {}, own.map(view));
  if (state.printing || rows.length <= shown + 1) return list(rows);
  return [list(rows.slice(0, shown)), fold(name, `${rows.length - shown} more`, () => list(rows.slice(shown)))];
}

const COUNTRIES = new Intl.DisplayNames("en", { type: "region" });
const capitalized = (words) => words[0].toUpperCase() + words.slice(1);

const jump = (id, words) => el("button.link", { type: "button", click: () => reveal(byId(id)) }, words);

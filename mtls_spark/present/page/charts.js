// Coverage as bars and entries as dots, on a time scale. Charts stretch with their box, so nothing is measured.

const WIDTH = 1000;
const HEIGHT = 100;
const BINS = [
  [1, "day"],
  [7, "week"],
  [30, "month"],
  [91, "quarter"],
  [365, "year"],
];
const MOST_BARS = 150;
const MOST_TICKS = 8;
const FEWEST_DAYS = 14;

/** A scale for these days, which the reader's date filter overrides. */
function timeScale(first, last, state) {
  const pad = Math.max(0, Math.ceil((FEWEST_DAYS - (last - first)) / 2));
  const start = state.first ?? Math.min(first - pad, state.last ?? Infinity);
  const end = Math.max(start, state.last ?? last + pad) + 1;
  const [bin, unit] = BINS.find(([days]) => (end - start) / days <= MOST_BARS) ?? BINS.at(-1);
  const edge = (day) => ((day - start) / (end - start)) * WIDTH;
  const inside = (day) => day >= start && day < end;
  return { start, end, bin, unit, edge, inside, x: (day) => edge(day + 0.5), ticks: ticks(start, end) };
}

function ticks(start, end) {
  const step = [1, 2, 7, 14].find((days) => (end - start) / days <= MOST_TICKS);
  const found = [];
  if (step) {
    for (let day = start; day < end; day += step) found.push([day, dayAndMonth(day)]);
    return found;
  }
  const months = [1, 2, 3, 6, 12, 24, 60, 120, 600, 2400].find((n) => (end - start) / 30.4 / n <= MOST_TICKS) ?? 24000;
  for (let month = Math.floor((yearOf(start) * 12) / months) * months; ; month += months) {
    const day = new Date(0).setUTCFullYear(0, month, 1) / DAY;
    if (day >= end) return found;
    if (day >= start) found.push([day, month % 12 ? monthOf(day).slice(0, 3) : String(yearOf(day))]);
  }
}

function placed(node, x) {
  node.style.left = `${(x / WIDTH) * 100}%`;
  return node;
}

function axis(scale) {
  // A narrow screen shows every other label, and the years among them.
  const anchor = Math.max(
    0,
    scale.ticks.findIndex(([, label]) => /^\d+$/.test(label)),
  );
  const labels = scale.ticks.map(([day, label], index) => {
    const kind = `${/^\d+$/.test(label) ? "year" : ""}.${scale.ticks.length > 5 && (index - anchor) % 2 ? "minor" : ""}`;
    return (
      scale.x(day) < WIDTH * (1 - (narrow() ? 0.02 : 0.01) * label.length) &&
      placed(el(`span.${kind}`, {}, label), scale.x(day))
    );
  });
  return el("div.axis", { "aria-hidden": true }, labels);
}

/** Count a story's articles in each bin of the scale: a map from the bin's first day. */
function binned(story, scale) {
  const bins = new Map();
  for (const [day, count] of story.coverage) {
    const first = day - ((day - scale.start) % scale.bin);
    if (scale.inside(day)) bins.set(first, (bins.get(first) ?? 0) + count);
  }
  return bins;
}

/**
 * Draw one story. `height` turns a count into a share of the height, `drop` is how far the dots hang under the bars,
 * `lit` says which entries stand out, and `open` takes the entry that was clicked, if any.
 */
function chart(story, scale, { height, drop, lit, open, label }) {
  const bins = binned(story, scale);
  const bar = ([day, count]) => {
    const [left, right] = [scale.edge(day), scale.edge(Math.min(day + scale.bin, scale.end))];
    const gap = (right - left) * 0.08;
    return `M${left + gap} ${HEIGHT}V${HEIGHT * (1 - height(count))}H${right - gap}V${HEIGHT}z`;
  };
  const entries = story.entries.filter((entry) => scale.inside(entry.day));
  const dots = (rows) => [...new Set(rows.map((entry) => `M${scale.x(entry.day)} ${HEIGHT + drop}h.01`))].join("");
  const picture = el(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": label },
    el("path.grid", { d: scale.ticks.map(([day]) => `M${scale.x(day)} 0V${HEIGHT}`).join("") }),
    el("path.bars", { d: [...bins].map(bar).join("") }),
    el("path.base", { d: `M0 ${HEIGHT}H${WIDTH}` }),
    el("path.dots", { d: dots(entries) }),
    el("path.dots.lit", { d: dots(entries.filter(lit)) }),
  );
  const nearest = (event) => {
    const box = picture.getBoundingClientRect();
    const gap = (entry) => Math.abs(box.left + (scale.x(entry.day) / WIDTH) * box.width - event.clientX);
    const entry = entries.reduce((best, other) => (gap(other) < gap(best) ? other : best), entries[0]);
    return entry && gap(entry) < 14 ? entry : null;
  };
  const handlers = {
    pointermove: (event) => showTip(event, event.pointerType === "mouse" && nearest(event)),
    pointerleave: (event) => showTip(event, null),
    click: (event) => open(nearest(event)),
  };
  const beyond = (side, test) =>
    story.entries.some(test) && el(`span.beyond.${side}`, { title: `Has ${side} entries` });
  return el(
    "div.chart",
    handlers,
    picture,
    beyond("earlier", (entry) => entry.day < scale.start),
    beyond("later", (entry) => entry.day >= scale.end),
  );
}

function showTip(event, entry) {
  const tip = byId("tip");
  tip.hidden = !entry;
  if (!entry) return;
  tip.replaceChildren(el("b", {}, shortDate(entry.day)), el("bdi", {}, entry.text));
  const fitsBelow = event.clientY + tip.offsetHeight + 24 < innerHeight;
  tip.style.left = `${Math.max(8, Math.min(event.clientX - 40, innerWidth - tip.offsetWidth - 24))}px`;
  tip.style.top = `${fitsBelow ? event.clientY + 18 : event.clientY - tip.offsetHeight - 12}px`;
}

function key(bars, lit) {
  const item = (kind, words) => words && el("span", {}, el(`i.${kind}`), words);
  return el("p.key", {}, item("bar", bars), item("dot", "Timeline entry"), item("dot.lit", lit));
}

/** Which entries stand out, and why: the matches of a search, or else what this run added. */
function highlight(stories, state) {
  if (state.patterns.length) return [(entry) => holds(entry.folded, state.patterns), "Match"];
  const lit = (entry) => Boolean(entry.change);
  return [lit, stories.some((story) => story.entries.some(lit)) && "New or reworded"];
}

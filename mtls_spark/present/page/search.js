// What the reader chose, and what matches it. It all lies in the address, so that a copied link shows the same thing.

const CHOICES = ["story", "chapter", "date", "q", "category", "country", "from", "to", "sort", "all", "every"];

function readState() {
  const given = new URLSearchParams(location.hash.slice(1));
  const state = Object.fromEntries(CHOICES.map((name) => [name, given.get(name) ?? ""]));
  const [first, last] = [parseDay(state.from), parseDay(state.to)];
  return {
    ...state,
    first,
    last,
    dated: first !== null || last !== null,
    covers: (day) => (first === null || day >= first) && (last === null || day <= last),
    patterns: wordsOf(state.q).map(patternOf),
  };
}

function address(state, changed = {}) {
  const chosen = CHOICES.map((name) => [name, changed[name] ?? state[name]]).filter(([, value]) => value);
  return `#${new URLSearchParams(chosen)}`;
}

/** Name the search and the filters, since a printout has no form that shows them. */
function filterSummary({ q, patterns, category, country, first, last }) {
  const dates = first === null ? last !== null && `Until ${shortDate(last)}` : `From ${shortDate(first)}`;
  const span = first !== null && last !== null ? period(first, last) : dates;
  return listed(patterns.length > 0 && `Search “${q.trim()}”`, category && capitalized(category), country, span);
}

/** Drop accents, and keep each letter in its place so that a match can be marked in the original. */
const folded = (text) => text.replace(/[\u00c0-\u04ff\u1e00-\u1fff]/g, (char) => char.normalize("NFD")[0]);

function wordsOf(query) {
  const joined = folded(query.normalize())
    .replace(/(?<![\p{L}\p{N}])\p{L}(?:\.\p{L})+(?!\p{L})/gu, (initials) => initials.replaceAll(".", "").toUpperCase())
    .replace(/(?<=\p{L})['’]s(?!\p{L})/gu, "");
  return joined.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
}

/**
 * A word matches the start of a word, in any case. Initials match whole, with dots or without, so that "UK" finds
 * "U.K." and not "Ukraine". Typed in capitals they must start with one, so that "US" and "WHO" find no pronouns.
 */
function patternOf(word) {
  if (word >= "\u0e00") return new RegExp(word, "gu"); // from Thai on, scripts may have no spaces
  const [start, end] = ["(?<![\\p{L}\\p{N}])", "(?![\\p{L}\\p{N}])"];
  const letters = [...word];
  const dot = /\d/.test(word) ? "" : "\\.?";
  if (/^\p{Lu}{2,4}$/u.test(word)) {
    const cased = letters.map((letter, index) => (index ? `[${letter}${letter.toLowerCase()}]` : letter));
    return new RegExp(`${start}${cased.join(dot)}s?${end}`, "gu");
  }
  return new RegExp(start + (letters.length <= 2 ? letters.join(dot) + end : word), "giu");
}

const holds = (foldedText, patterns) => patterns.every((pattern) => foldedText.search(pattern) >= 0);

/**
 * Search one story within the dates. `titled` says that its headlines and names hold every word. A hit is a sentence
 * that holds the words which they lack, or else all of them; the newest comes first. A `chapter` holds them in its own.
 */
function search(story, state) {
  const lacking = state.patterns.filter((pattern) => story.folded.search(pattern) < 0);
  const wanted = lacking.length ? lacking : state.patterns;
  const hits = story.rows.filter((row) => state.covers(row.day) && holds(row.folded, wanted)).reverse();
  const overlaps = (one) => one.lastDay >= (state.first ?? -Infinity) && one.firstDay <= (state.last ?? Infinity);
  const chapter = lacking.length > 0 && story.chapters.findLast((one) => overlaps(one) && holds(one.folded, lacking));
  return { titled: !lacking.length, hits, chapter };
}

function marked(text, patterns) {
  const plain = patterns.length ? folded(text) : text;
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

/** Link to a story, at one of its rows if that is given. */
const storyAddress = (story, state, row) => address(state, { story: story.id, date: row ? isoDate(row.day) : "" });

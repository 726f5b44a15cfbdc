// The front page: the stories as lanes, the latest developments, and what this run changed.

const SORTS = {
  rank: ["Importance", (a, b) => a.rank - b.rank],
  latest: ["Latest", (a, b) => b.activity - a.activity || b.lastDay - a.lastDay || a.rank - b.rank],
  start: ["Start date", (a, b) => a.firstDay - b.firstDay || a.rank - b.rank],
};
const LOWEST_TOP = 8;
const FEW = 6; // with so few stories, each lane has room for its most reported entry

/** The stories that the search and the dates leave, each with the entry that shows why. */
function matching(stories, state) {
  const found = [];
  for (const story of stories) {
    const entries = [...story.entries, ...story.developments].filter((entry) => state.covers(entry.day));
    if (state.dated && !entries.length) continue;
    const hits = state.patterns.length ? entries.filter((entry) => holds(entry.folded, state.patterns)) : [];
    const titled = holds(story.folded, state.patterns);
    if (!titled && !holds([story.folded, ...entries.map((entry) => entry.folded)].join(" "), state.patterns)) continue;
    found.push({ story, match: hits[0], fit: state.patterns.length ? hits.length + (titled ? 10 : 0) : 0 });
  }
  const order = Object.hasOwn(SORTS, state.sort) && state.sort !== "rank" ? SORTS[state.sort][1] : null;
  return found.sort((a, b) => (order ? order(a.story, b.story) : b.fit - a.fit || a.story.rank - b.story.rank));
}

function frontPage(data, state) {
  const found = matching(data.stories, state);
  const stories = found.map(({ story }) => story);
  const filtered = state.dated || state.patterns.length;
  return {
    title: "Timelines",
    status: filtered ? `${found.length} of ${counted(data.stories.length, "story matches", "stories match")}.` : "",
    content: el(
      "div.front",
      {},
      !filtered && briefing(data),
      el("section.stories", {}, found.length ? lanes(data, found, state) : nothing(data, state)),
      el("aside", {}, latestDevelopments(stories, state), sinceLastRun(data, stories, state)),
    ),
  };
}

/** One line on what is new, since on a small screen its sections lie under the lanes. */
function briefing(data) {
  const count = (test) => data.stories.filter(test).length;
  const jump = (id, words) => el("button.link", { type: "button", click: () => reveal(byId(id)) }, words);
  const developing = count((story) => story.developments.length);
  const fresh = count((story) => story.isNew);
  const changed = count((story) => !story.isNew && changeSummary(story));
  const tally = [
    [fresh, "new"],
    [changed, "changed"],
    [data.gone, "gone"],
  ].filter(([number]) => number);
  const news = tally.map(([number, how], index) => `${index ? number : counted(number, "story", "stories")} ${how}`);
  return el(
    "p.briefing",
    {},
    developing > 0 && jump("latest", `Latest developments in ${counted(developing, "story", "stories")}`),
    news.length > 0 && jump("changes", `Since the last run: ${news.join(", ")}`),
  );
}

function nothing(data, state) {
  const backwards = state.first !== null && state.last !== null && state.first > state.last;
  const advice = backwards ? "The first date lies after the last." : "Try fewer words or wider dates.";
  const words = data.stories.length ? `No story matches. ${advice}` : "This run found no stories.";
  return [el("h1.section", { tabindex: -1 }, "The stories"), el("p.empty", {}, words)];
}

function lanes(data, found, state) {
  const scale = timeScale(data.firstDay, data.lastDay, state);
  const limit = narrow() ? 8 : 25;
  const shown = state.all || found.length <= limit + 3 ? found : found.slice(0, limit);
  const peakOf = (story) => Math.max(1, ...binned(story, scale).values());
  const peak = Math.max(...found.map(({ story }) => peakOf(story)));
  const [lit, litMeans] = highlight(data.stories, state);
  const few = found.length <= FEW;
  const mostReported = (story) =>
    story.entries.filter((entry) => state.covers(entry.day)).sort((a, b) => b.reports - a.reports)[0];
  const lane = ({ story, match }) => {
    // On one scale a large story would flatten the others. The floor keeps a lone article from looking like a storm.
    const top = Math.max(peakOf(story), Math.min(peak, LOWEST_TOP));
    const height = (count) => Math.max(0.03, count / top);
    const hit = match ?? (few && mostReported(story));
    const link = (entry) => address(state, { story: story.id, date: entry ? isoDate(entry.day) : "" });
    const open = (entry) => (location.hash = link(entry));
    const span = period(story.firstDay, story.lastDay);
    const label = `Covered ${span}`;
    const heading = el("a", { href: link(), id: `lane-${story.id}` }, marked(story.headline, state.patterns));
    const facts = [el("b", {}, counted(story.articles, "article")), story.label && [" · ", el("bdi", {}, story.label)]];
    return el(
      "li.lane",
      {},
      el("div.name", {}, el("h2", {}, heading), el("p.facts", { "data-period": span }, newsBadge(story), facts)),
      chart(story, scale, { height, drop: 14, lit, open, label }),
      hit && el("a.hit", { href: link(hit) }, el("b", {}, shortDate(hit.day)), " ", marked(hit.text, state.patterns)),
    );
  };
  const rest = shown.length < found.length && found[shown.length].story;
  const showAll = () => choose({ all: "1" }, `lane-${rest.id}`);
  return [
    el("div.section", {}, el("h1", { tabindex: -1 }, "The stories"), found.length > 1 && sorter(state)),
    el(
      "div.ruler",
      {},
      key(`Articles a ${scale.unit}${peak > LOWEST_TOP ? ", to each lane’s own scale" : ""}`, litMeans),
      axis(scale),
    ),
    el(`ol.lanes.${few ? "few" : ""}`, {}, shown.map(lane)),
    rest && el("button.more", { type: "button", click: showAll }, `Show all ${found.length} stories`),
  ];
}

function sorter(state) {
  const button = ([name, [words]]) => {
    const click = () => choose({ sort: name === "rank" ? "" : name }, `sort-${name}`);
    const attributes = { type: "button", id: `sort-${name}`, "aria-pressed": name === (state.sort || "rank"), click };
    return el("button.link", attributes, name === "rank" && state.patterns.length ? "Best match" : words);
  };
  return el("div.sort", { role: "group", "aria-label": "Order" }, Object.entries(SORTS).map(button));
}

function newsBadge(story) {
  if (story.isNew) return badge("New story");
  const added = story.entries.filter((entry) => entry.change === "added").length;
  return added > 0 && badge(`${added} new`);
}

function storyLink(story, state, date = "") {
  return el("a", { href: address(state, { story: story.id, date }) }, el("bdi", {}, story.headline));
}

/** A list that shows its first items, and the rest on request. */
function foldedList(items, shown) {
  if (items.length <= shown + 1) return el("ul", {}, items);
  const rest = el("details", {}, el("summary", {}, `${items.length - shown} more`), el("ul", {}, items.slice(shown)));
  return [el("ul", {}, items.slice(0, shown)), rest];
}

function latestDevelopments(stories, state) {
  const items = [];
  for (const story of [...stories].sort(SORTS.latest[1])) {
    const rows = story.developments.filter((row) => state.covers(row.day));
    const [row] = rows.sort((a, b) => a.scheduled - b.scheduled || b.reports - a.reports || b.day - a.day);
    if (!row) continue;
    const when = el("b", {}, dayAndMonth(row.day), row.scheduled && ", scheduled");
    items.push(
      el(
        "li",
        {},
        el("h3", {}, storyLink(story, state, "latest")),
        el("p.text", {}, marked(row.text, state.patterns)),
        el("p.facts", {}, when, " · ", sourceLink(row.article), ` · ${counted(row.reports, "report")}`),
      ),
    );
  }
  const body = items.length ? foldedList(items, 3) : el("p.empty", {}, "None in the last days of the crawl.");
  return el("section.latest", {}, el("h2.section", { id: "latest", tabindex: -1 }, "Latest developments"), body);
}

/** Say in a few words how a story differs from the run before. */
function changeSummary(story) {
  const count = (change) => story.entries.filter((entry) => entry.change === change).length;
  const entries = (number, verb) => number > 0 && `${counted(number, "entry", "entries")} ${verb}`;
  return listed(
    story.split ? "Split from another story" : story.isNew && "New story",
    story.merged > 0 && `Took in ${counted(story.merged, "other story", "other stories")}`,
    entries(count("added"), "added"),
    entries(count("reworded"), "reworded"),
    entries(story.removed.length, "removed"),
  );
}

function sinceLastRun(data, stories, state) {
  const changed = stories.filter(changeSummary).sort((a, b) => b.isNew - a.isNew || a.rank - b.rank);
  const item = (story) => el("li", {}, el("h3", {}, storyLink(story, state)), el("p.facts", {}, changeSummary(story)));
  const gone = data.gone > 0 && el("p.empty", {}, `${counted(data.gone, "story is", "stories are")} gone.`);
  const none = data.firstRun ? "This is the first run, so every story is new." : "No change to these stories.";
  const body = changed.length ? foldedList(changed.map(item), 4) : el("p.empty", {}, none);
  const heading = el("h2.section", { id: "changes", tabindex: -1 }, "Since the last run");
  return el("section.changes", {}, heading, body, gone);
}

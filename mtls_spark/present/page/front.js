// The front page: the stories as lanes.

// Each order is of the stories as the dates show them: see `within`.
const SORTS = {
  rank: ["Importance", (a, b) => b.fit - a.fit || b.weight - a.weight],
  latest: ["Latest", (a, b) => b.newest - a.newest || b.recent - a.recent],
  start: ["Start date", (a, b) => a.firstDay - b.firstDay],
};
const LOWEST_TOP = 8;
const PARTS = 3; // the stories of a topic that lie under its lane
const FEW = 6; // with so few stories, each lane has room for its most reported entry
const MORE_LANES = 200; // more at once would make every keystroke in the search box slow

/** What the dates leave of a story, or null. Its `weight` is its articles within them. */
function within(story, state) {
  const { articles, momentum, firstDay, lastDay } = story;
  if (!state.dated) {
    return { story, articles, recent: momentum, firstDay, lastDay, newest: story.coverage.at(-1)?.[0] ?? lastDay, weight: 0 };
  }
  const coverage = story.coverage.filter(([day]) => state.covers(day));
  const days = [...coverage.map(([day]) => day), ...story.rows.map((row) => row.day).filter(state.covers)];
  if (!days.length) return null;
  const count = coverage.reduce((sum, [, number]) => sum + number, 0);
  const [first, last] = [Math.min(...days), Math.max(...days)];
  return { story, articles: count, recent: count, firstDay: first, lastDay: last, newest: last, weight: count };
}

/** The stories that the search and the filters leave, each with what shows why. */
function matching(stories, state) {
  const found = [];
  for (const story of stories) {
    if (state.category && story.category !== state.category) continue;
    if (state.country && !story.countries.includes(state.country)) continue;
    const seen = within(story, state);
    if (!seen) continue;
    const { titled, hits, chapter } = state.patterns.length ? search(story, state) : { titled: true, hits: [] };
    if (titled || hits.length || chapter) found.push({ ...seen, hits, chapter, fit: hits.length + (titled ? 10 : 0) });
  }
  const order = SORTS[Object.hasOwn(SORTS, state.sort) ? state.sort : "rank"][1];
  return found.sort((a, b) => order(a, b) || a.story.rank - b.story.rank);
}

/** Put each story under its topic, if that was found too. A topic takes the place of the first of them. */
function underTopics(found, state) {
  const byStory = new Map(found.map((one) => [one.story, one]));
  const topOf = (one) => (!state.patterns.length && byStory.get(one.story.topic)) || one;
  return [...grouped(found, topOf)].map(([top, all]) => ({ ...top, parts: all.filter((one) => one !== top) }));
}

function frontPage(data, state) {
  const found = matching(data.stories, state);
  const stories = found.map(({ story }) => story);
  const filtered = state.dated || state.patterns.length || state.category || state.country;
  const sections = [
    today(stories, state),
    el("section.stories", {}, found.length ? lanes(data, underTopics(found, state), state) : nothing(data, state)),
  ];
  return {
    title: "Timelines",
    status: filtered ? `${found.length} of ${counted(data.stories.length, "story matches", "stories match")}` : "",
    skips: [jump("latest", "Skip to today’s news"), jump("stories", "Skip to the stories")],
    content: el(
      "div.front",
      {},
      !filtered && signposts(),
      el("div.main", {}, state.patterns.length ? sections.reverse() : sections),
      sinceLastRun(data, stories, state),
    ),
  };
}

function nothing(data, state) {
  const backwards = state.first !== null && state.last !== null && state.first > state.last;
  const advice = backwards ? "The first date lies after the last." : "Try fewer words or wider filters.";
  const words = data.stories.length ? `No story matches. ${advice}` : "This run found no stories.";
  return [el("h1.section", { id: "stories", tabindex: -1 }, "The stories"), el("p.empty", {}, words)];
}

function lanes(data, found, state) {
  const scale = timeScale(data.firstDay, data.lastDay, state);
  const limit = state.printing ? Infinity : (narrow() ? 8 : 25) + (Number(state.all) || 0) * MORE_LANES;
  const shown = found.length <= limit + 3 ? found : found.slice(0, limit);
  const peakOf = (story) => Math.max(1, ...binned(story, scale).values());
  const peak = Math.max(...shown.map(({ story }) => peakOf(story)));
  const [lit, litMeans] = highlight(data.stories, state);
  const few = found.length <= FEW;
  const mostReported = (story) =>
    story.entries.filter((entry) => state.covers(entry.day)).sort((a, b) => b.reports - a.reports)[0];
  const lane = ({ story, hits, chapter, articles, firstDay, lastDay, newest, parts }) => {
    // On one scale a large story would flatten the others. The floor keeps a lone article from looking like a storm.
    const top = Math.max(peakOf(story), Math.min(peak, LOWEST_TOP));
    const height = (count) => Math.max(0.03, count / top);
    const hit = hits[0] ?? (few && mostReported(story));
    const link = (row) => storyAddress(story, state, row);
    const open = (entry) => (location.hash = link(entry));
    const span = period(firstDay, lastDay);
    const heading = el("a", { href: link(), id: `lane-${story.id}` }, marked(story.title, state.patterns));
    const size = state.dated
      ? `${articles.toLocaleString("en")} of ${counted(story.articles, "article")}`
      : counted(articles, "article") + outlets(story.sources);
    const notes = [`last news ${shortDate(newest)}`, story.label, parts && standing(story)].filter(Boolean).map((note) => [" · ", el("bdi", {}, note)]);
    const facts = [newsBadge(story, state), el("b", {}, size), notes];
    const why = (href, day, text) =>
      el("a.hit", { href, id: `hit-${story.id}` }, el("b", {}, shortDate(day)), " ", marked(text, state.patterns));
    const own = el(
      `li.lane.${parts ? "" : "part"}`,
      {},
      el(
        "div.name",
        {},
        el("h2", {}, heading),
        story.headline && el("p.headline", {}, marked(story.headline, state.patterns)),
        el("p.facts", { "data-period": span }, facts),
      ),
      chart(story, scale, { height, drop: 14, lit, open, label: `Covered ${span}` }),
      hit && !chapter && why(link(hit), hit.day, hit.text),
      chapter && why(address(state, { story: story.id, chapter: chapter.id }), chapter.lastDay, chapter.headline),
    );
    return [own, parts?.length > 0 && el("li.parts", {}, foldedList(`in-${story.id}`, parts, PARTS, lane, state))];
  };
  const left = found.length - shown.length;
  const all = found.reduce((sum, { parts }) => sum + 1 + parts.length, 0);
  const showMore = () => choose({ all: (Number(state.all) || 0) + 1 }, `lane-${found[shown.length].story.id}`);
  const more = left > MORE_LANES + 3 ? `${MORE_LANES} more of` : "all";
  const heading = el("h1", { id: "stories", tabindex: -1 }, "The stories");
  return [
    el("div.section", {}, heading, found.length > 1 && sorter(state)),
    el(
      "div.ruler",
      {},
      key(`Articles a ${scale.unit}${peak > LOWEST_TOP ? ", to each lane’s own scale" : ""}`, litMeans),
      axis(scale),
    ),
    el(`ol.lanes.${few ? "few" : ""}`, {}, shown.map(lane)),
    left > 0 && el("button.more", { type: "button", click: showMore }, `Show ${more} ${counted(all, "story", "stories")}`),
  ];
}

function standing({ isTopic, parts, topic }) {
  if (isTopic) return parts.length ? `A topic of ${counted(parts.length, "story", "stories")}` : "A topic";
  return topic && `Part of ${topic.title}`;
}

function sorter(state) {
  const first = state.patterns.length ? "Best match" : state.dated && "Most covered";
  const button = ([name, [words]]) => {
    const click = () => choose({ sort: name === "rank" ? "" : name }, `sort-${name}`, true);
    const attributes = { type: "button", id: `sort-${name}`, "aria-pressed": name === (state.sort || "rank"), click };
    return el("button.link", attributes, (name === "rank" && first) || words);
  };
  return el("div.sort", { role: "group", "aria-label": "Order" }, Object.entries(SORTS).map(button));
}

function newsBadge(story, state) {
  if (story.isNews) return badge("New story");
  const added = newRows(story, state).length;
  return added > 0 && badge(`${added} new`);
}

// Above and beside the lanes: today's news, and what this run changed.

/** The row that tells where a story stands within the dates: the first of its newest day that is no plan. */
function standsAt(story, state) {
  const rows = story.rows.filter((row) => state.covers(row.day));
  const past = rows.filter((row) => !row.scheduled);
  const day = (past.length ? past : rows).at(-1)?.day;
  return (past.length ? past : rows).find((row) => row.day === day);
}

/** Every story with news in the last days, the one that matters most first. A topic leaves its stories' news to them. */
function today(stories, state) {
  const found = stories
    .filter((story) => state.dated || story.momentum > 0)
    .map((story) => ({ story, row: standsAt(story, state) }))
    .filter(({ story, row }) => row && !story.parts.some((part) => part.rows.some(({ id }) => id === row.id)));
  const byMomentum = (a, b) => b.story.momentum - a.story.momentum;
  const byDay = (a, b) => b.row.day - a.row.day || b.row.reports - a.row.reports;
  found.sort((a, b) => (state.dated ? 0 : byMomentum(a, b)) || byDay(a, b) || a.story.rank - b.story.rank);
  const item = ({ story, row }) => {
    const link = { href: storyAddress(story, state), id: `news-${story.id}` };
    const when = el("b", {}, shortDate(row.day), row.scheduled && ", scheduled");
    return el(
      "li",
      {},
      el("h3", {}, story.isNews && badge("New"), el("a", link, el("bdi", {}, story.title))),
      el("p.text", {}, marked(row.text, state.patterns)),
      el("p.facts", {}, when, " · ", sourceLink(row.article), " · ", el("span.support", {}, support(row))),
    );
  };
  const none = state.dated ? "No entry lies within these dates." : "No story has news in the last days of the crawl.";
  return el(
    "section.latest.beside",
    {},
    el("h2.section", { id: "latest", tabindex: -1 }, state.dated ? "Latest within these dates" : "Today"),
    found.length ? foldedList("latest", found, narrow() ? 4 : 6, item, state) : el("p.empty", {}, none),
  );
}

/** Where the sections lie one under another, a line that leads to the lower ones. */
const signposts = () =>
  el("p.briefing.jumps", {}, jump("stories", "All the stories"), jump("changes", "Since the last run"));

const newRows = (story, state) => story.rows.filter((row) => row.isNews && state.covers(row.day));

/** Say in a few words how a story differs from the run before, within the dates. */
function changeSummary(story, state) {
  const rows = story.rows.filter((row) => row.change && state.covers(row.day));
  const count = (change) => rows.filter((row) => row.change === change).length;
  const entries = (number, verb) => number > 0 && `${counted(number, "entry", "entries")} ${verb}`;
  const born = story.isNews ? "New story" : story.isNew && "Formed from earlier articles";
  return listed(
    story.split ? "Split from another story" : born,
    story.merged.length > 0 && `Took in ${story.merged.map((name) => (name ? `“${name}”` : "another story")).join(", ")}`,
    entries(count("added"), "added"),
    entries(count("reworded"), "reworded"),
    entries(story.removed.filter(([day]) => state.covers(day)).length, "removed"),
  );
}

/** New reporting comes first, with what was added. Then the method's second thoughts, and the stories that are gone. */
function sinceLastRun(data, stories, state) {
  const changed = stories.filter((story) => changeSummary(story, state));
  changed.sort((a, b) => b.momentum - a.momentum || a.rank - b.rank);
  const added = (story) => (story.isNews ? standsAt(story, state) : newRows(story, state).at(-1));
  const isToldBelow = (topic) => topic.parts.some((part) => changed.includes(part) && added(part)?.text === added(topic).text);
  const item = (story) => {
    const row = added(story);
    const link = el("a", { href: storyAddress(story, state, row), id: `changed-${story.id}` }, el("bdi", {}, story.title));
    const text = row && el("p.text", {}, el("b", {}, dayAndMonth(row.day)), " ", el("bdi", {}, row.text));
    return el("li", {}, el("h3", {}, link), text, el("p.facts", {}, el("bdi", {}, changeSummary(story, state))));
  };
  const gone = ([, headline]) => el("li", {}, el("p.text", {}, el("bdi", {}, headline || "Taken down")));
  const part = (name, heading, rows, shown, view) =>
    rows.length > 0 && el(`div.${name}`, {}, el("h3.part", {}, heading), foldedList(name, rows, shown, view, state));
  const parts = [
    part("reported", "New reporting", changed.filter((story) => added(story) && !isToldBelow(story)), 4, item),
    part("revised", "Revised", changed.filter((story) => !added(story)), 2, item),
    part("gone", "No longer a story", [...data.gone], 2, gone),
  ].filter(Boolean);
  const none = data.firstRun ? "This is the first run, so every story is new." : "No change to these stories.";
  const heading = el("h2.section", { id: "changes", tabindex: -1 }, "Since the last run");
  return el("section.changes.beside", {}, heading, parts.length ? parts : el("p.empty", {}, none));
}

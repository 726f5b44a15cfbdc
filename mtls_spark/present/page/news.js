// Beside the lanes: the latest developments, and what this run changed.

/** Where the sections lie one under another, a line that leads to the lower ones. */
function briefing(data) {
  const count = (test) => data.stories.filter(test).length;
  const tally = [
    [count((story) => story.isNews), "new"],
    [count((story) => !story.isNews && changeSummary(story)), "changed"],
    [data.gone, "gone"],
  ].filter(([number]) => number);
  const news = tally.map(([number, how], index) => `${index ? number : counted(number, "story", "stories")} ${how}`);
  return el(
    "p.briefing.jumps",
    {},
    jump("stories", "The stories"),
    news.length > 0 && jump("changes", `Since the last run: ${news.join(", ")}`),
  );
}

/** Each story's newest development, newest first. Within dates, the newest entry serves as well. */
function latestDevelopments(stories, state) {
  const newestFirst = (a, b) => a.scheduled - b.scheduled || b.day - a.day;
  const found = [];
  for (const story of stories) {
    const rows = (state.dated ? story.sentences : story.developments).filter((row) => state.covers(row.day));
    const [row] = rows.sort(newestFirst);
    if (row) found.push({ story, row });
  }
  found.sort((a, b) => newestFirst(a.row, b.row) || b.row.reports - a.row.reports || a.story.rank - b.story.rank);
  const item = ({ story, row }) => {
    const link = { href: storyAddress(story, state, row), id: `news-${story.id}` };
    const when = el("b", {}, state.dated ? shortDate(row.day) : dayAndMonth(row.day), row.scheduled && ", scheduled");
    return el(
      "li",
      {},
      el("h3", {}, el("a", link, el("bdi", {}, story.title))),
      el("p.text", {}, marked(row.text, state.patterns)),
      el("p.facts", {}, when, " · ", sourceLink(row.article), " · ", el("span.support", {}, support(row))),
    );
  };
  const none = state.dated ? "No entry lies within these dates." : "None in the last days of the crawl.";
  const heading = state.dated ? "Latest within these dates" : "Latest developments";
  return el(
    "section.latest.beside",
    {},
    el("h2.section", { id: "latest", tabindex: -1 }, heading),
    found.length ? foldedList("latest", found, narrow() ? 3 : 6, item, state) : el("p.empty", {}, none),
  );
}

/** Say in a few words how a story differs from the run before. */
function changeSummary(story) {
  const count = (change) => story.entries.filter((entry) => entry.change === change).length;
  const entries = (number, verb) => number > 0 && `${counted(number, "entry", "entries")} ${verb}`;
  const born = story.isNews ? "New story" : story.isNew && "Formed from earlier articles";
  return listed(
    story.split ? "Split from another story" : born,
    story.merged > 0 && `Took in ${counted(story.merged, "other story", "other stories")}`,
    entries(count("added"), "added"),
    entries(count("reworded"), "reworded"),
    entries(story.removed.length, "removed"),
  );
}

function sinceLastRun(data, stories, state) {
  const changed = stories.filter(changeSummary).sort((a, b) => b.isNews - a.isNews || a.rank - b.rank);
  const item = (story) => {
    const link = el("a", { href: storyAddress(story, state), id: `changed-${story.id}` }, el("bdi", {}, story.title));
    return el("li", {}, el("h3", {}, link), el("p.facts", {}, changeSummary(story)));
  };
  const gone = data.gone > 0 && el("p.empty", {}, `${counted(data.gone, "story is", "stories are")} gone.`);
  const none = data.firstRun ? "This is the first run, so every story is new." : "No change to these stories.";
  const body = changed.length ? foldedList("changes", changed, 4, item, state) : el("p.empty", {}, none);
  const heading = el("h2.section", { id: "changes", tabindex: -1 }, "Since the last run");
  return el("section.changes.beside", {}, heading, body, gone);
}

// One story: where it stands, its coverage, and its timeline or one of its chapters.

function storyPage(story, state) {
  const rows = story.rows.filter((row) => state.covers(row.day));
  const facts = listed(
    period(story.firstDay, story.lastDay),
    counted(story.articles, "article") + outlets(story.sources),
    story.category && capitalized(story.category),
    story.countries.map((code) => COUNTRIES.of(code)).join(", "),
  );
  const chapter = story.chapters.find(({ id }) => id === state.chapter);
  const newest = standsAt(story, state);
  const latest = chapter ? [] : rows.filter((row) => row.day === newest.day);
  const beside = context(story, state);
  const [correct, corrections] = disclosure(`edit-${story.id}`, "Correct", () =>
    commands([
      ["Give it another name", `rename ${story.id} "NEW NAME"`],
      ["Join another story to it", `merge ${story.id} OTHER_ID`],
      ["Put an article into it", `move ARTICLE_URL ${story.id}`],
      ["Leave it out", `hide ${story.id}`],
    ]),
  );
  const content = el(
    "article.story",
    {},
    el(
      "nav",
      {},
      el("a.back", { href: address(state, { story: "", chapter: "", date: "", every: "" }) }, "← All stories"),
      el("a.permalink", { href: address({ story: story.id }), click: copyLink }, "Copy link to this story"),
    ),
    story.isTopic && el("p.kicker", {}, standing(story)),
    story.topic && el("p.kicker", {}, el("a", { href: address({ story: story.topic.id }) }, el("bdi", {}, standing(story)))),
    story.label && el("p.kicker", {}, marked(story.label, state.patterns)),
    el("h1", { tabindex: -1 }, marked(story.title, state.patterns)),
    story.headline && el("p.headline", {}, marked(story.headline, state.patterns)),
    el("p.standfirst", {}, facts, " ", correct),
    corrections,
    changeSummary(story, state) &&
      el("p.changed", {}, el("b", {}, "Since the last run: "), el("bdi", {}, changeSummary(story, state))),
    latest.length > 0 && el("section.now", {}, el("h2.section", {}, "Where it stands"), days(latest, state)),
    coverage(story, state),
    el(
      "div.columns",
      {},
      el("div", {}, chapter ? chapterView(story, chapter, rows, state) : timeline(story, rows, latest, state)),
      el("aside", { id: "context", tabindex: -1 }, beside),
    ),
  );
  const entries = rows.filter((row) => row.isEntry).length;
  const status = listed(
    state.dated && `${entries} of ${counted(story.entries.length, "entry", "entries")} within these dates`,
    state.patterns.length > 0 && matchSummary(story, state),
  );
  return { title: story.title, status, content };
}

/** All but the `latest` rows, which stand at the top. */
function timeline(story, rows, latest, state) {
  const others = rows.filter((row) => !latest.includes(row));
  const [entries, lines] = [true, undefined].map((kind) => others.filter((row) => row.isEntry === kind));
  const jumps = el("p.jumps", {}, lines.length > 0 && lengths(state), el("span.stacked", {}, jump("context", "Context")));
  const none = rows.length ? "Nothing came before." : "No entry lies within these dates.";
  return [
    el("div.section", {}, el("h2", {}, "How it got here"), jumps),
    others.length ? days(entries, state, lines) : el("p.empty", {}, none),
    story.removed.length > 0 && removals(story),
  ];
}

function chapterView(story, chapter, rows, state) {
  const place = story.chapters.indexOf(chapter);
  const link = (other, id, words) => other && el("a", { href: address(state, { chapter: other.id, date: "" }), id }, words);
  const own = rows.filter((row) => row.chapter === chapter.id);
  return el(
    "section.chapter",
    { id: "chapter", tabindex: -1 },
    el("h2.section", {}, `Chapter ${place + 1} of ${story.chapters.length}`),
    el("h3", {}, marked(chapter.headline || period(chapter.firstDay, chapter.lastDay), state.patterns)),
    el(
      "nav",
      {},
      link(story.chapters[place - 1], "previous", "← Previous chapter"),
      link({ id: "" }, "whole", "The whole story"),
      link(story.chapters[place + 1], "next", "Next chapter →"),
    ),
    own.length ? days(own, state) : el("p.empty", {}, "No line of the timeline comes from this chapter."),
    commands([["Make it a story of its own", `split ${story.id} ${chapter.id}`]]),
  );
}

function lengths(state) {
  const click = () => choose({ every: state.every ? "" : "1" }, "every", true);
  return el("button.link.every", { type: "button", id: "every", "aria-pressed": Boolean(state.every), click }, "Every event");
}

function matchSummary(story, state) {
  const { titled, hits, chapter } = search(story, state);
  if (hits.length) return counted(hits.length, "line matches", "lines match");
  return titled || chapter ? "The story’s headlines or names match" : "Nothing in this story matches";
}

/** Where there is no clipboard, following the link puts it in the address bar. */
function copyLink(event) {
  const link = event.currentTarget;
  if (!navigator.clipboard) return;
  event.preventDefault();
  navigator.clipboard.writeText(link.href).then(
    () => (link.textContent = "Link copied"),
    () => (location.hash = link.hash),
  );
}

function coverage(story, state) {
  const scale = timeScale(story.firstDay, story.lastDay, state);
  const [peakDay, peak] = [...binned(story, scale)].reduce((a, b) => (b[1] > a[1] ? b : a), [scale.start, 0]);
  const [lit, litMeans] = highlight([story], state);
  const when = scale.bin === 1 ? `on ${shortDate(peakDay)}` : `in the ${scale.unit} from ${shortDate(peakDay)}`;
  const label = peak ? `Peak: ${counted(peak, "article")} ${when}` : "No articles within these dates";
  const open = (entry) => entry && (location.hash = address(state, { chapter: "", date: isoDate(entry.day) }));
  // With a floor under the scale, a story of one article a day does not look like a storm.
  const height = (count) => Math.max(0.02, count / Math.max(peak, 4));
  return el(
    "figure",
    {},
    el("figcaption", {}, key(`Articles a ${scale.unit}`, litMeans), el("p.peak", {}, label)),
    chart(story, scale, { height, drop: 7, lit, open, label }),
    axis(scale),
  );
}

/** The entries by day. Between them, folded, lie the other `lines` of the chronology. */
function days(entries, state, lines = []) {
  const item = ([day, rows]) =>
    el(
      "li.day",
      { id: `on-${isoDate(day)}`, tabindex: -1 },
      el("h3", {}, el("time", { datetime: isoDate(day) }, shortDate(day)), " ", el("span", {}, weekdayOf(day))),
      el(
        "div.events",
        {},
        rows.map((row) => entryView(row, state)),
      ),
    );
  const told = [...grouped(entries, (entry) => entry.day)];
  const gaps = grouped(lines, (line) => told.findLastIndex(([day]) => day <= line.day));
  const after = (index) => gaps.has(index) && gap(gaps.get(index), state);
  return el("ol.days", {}, after(-1), told.map((day, index) => [item(day), after(index)]));
}

/** Some lines of the chronology, by chapter. They lie open if the reader asked for all, or for one of them. */
function gap(lines, state) {
  const firsts = new Set([...grouped(lines, (line) => line.day).values()].map(([line]) => line));
  const line = (row) => {
    const anchor = firsts.has(row) ? { id: `line-${isoDate(row.day)}`, tabindex: -1 } : {};
    return el("li", anchor, el("b", {}, shortDate(row.day)), entryView(row, state));
  };
  const chapter = ([headline, rows]) => [headline && el("h4", {}, el("bdi", {}, headline)), el("ol", {}, rows.map(line))];
  const byChapter = () => [...grouped(lines, (row) => data.chapters.get(row.chapter)?.headline)].map(chapter);
  const wanted = (row) => state.date === isoDate(row.day) || (state.patterns.length > 0 && holds(row.folded, state.patterns));
  const summary = `${counted(lines.length, "more event")}, ${period(lines[0].day, lines.at(-1).day)}`;
  return el("li.gap", {}, fold(`gap-${lines[0].id}`, summary, byChapter, Boolean(state.every) || lines.some(wanted)));
}

function removals({ id, removed }) {
  const item = ([day, text]) => el("li", {}, el("b", {}, shortDate(day)), " ", el("bdi", {}, text || "Taken down."));
  const summary = `${counted(removed.length, "entry", "entries")} removed since the last run`;
  return el("div.removed", {}, fold(`removed-${id}`, summary, () => el("ul", {}, removed.map(item))));
}

function missingPage(isGone, headline) {
  const title = headline || (isGone ? "This story is gone" : "No such story");
  const why = isGone ? "This story is gone from this run: no other took its articles." : "The story at this link is not on this page.";
  const back = el("nav", {}, el("a.back", { href: "#" }, "← All stories"));
  const heading = el("h1", { tabindex: -1 }, el("bdi", {}, title));
  return { title, status: "", content: el("article.story", {}, back, heading, el("p.empty", {}, why)) };
}

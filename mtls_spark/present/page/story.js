// One story: its coverage, its entries, and the evidence for each.

function storyPage(story, state) {
  const within = (rows) => rows.filter((row) => state.covers(row.day));
  const [entries, developments, lines] = [story.entries, story.developments, story.lines].map(within);
  const facts = listed(
    period(story.firstDay, story.lastDay),
    counted(story.articles, "article") + outlets(story.sources),
    counted(story.entries.length, "entry", "entries"),
  );
  const beside = context(story, state);
  const timeline = [
    el(
      "div.section",
      {},
      el("h2", {}, "Timeline"),
      el(
        "p.jumps",
        {},
        story.lines.length > 0 && lengths(state),
        developments.length > 0 && jump("on-latest", "Latest developments"),
        beside.length > 0 && el("span.stacked", {}, jump("context", "Context")),
      ),
    ),
    entries.length + lines.length
      ? days(entries, state, "on", lines)
      : el("p.empty", {}, "No entry lies within these dates."),
    developments.length > 0 && [
      el("h2.section", { id: "on-latest", tabindex: -1 }, "Latest developments"),
      days(
        developments.sort((a, b) => b.day - a.day),
        state,
        "latest",
      ),
    ],
    story.removed.length > 0 && removals(story.removed),
  ];
  const content = el(
    "article.story",
    {},
    el(
      "nav",
      {},
      el("a.back", { href: address(state, { story: "", date: "" }) }, "← All stories"),
      el("a.permalink", { href: address({ story: story.id }), click: copyLink }, "Copy link to this story"),
    ),
    story.isTopic && el("p.kicker", {}, standing(story)),
    story.topic && el("p.kicker", {}, el("a", { href: address({ story: story.topic.id }) }, el("bdi", {}, standing(story)))),
    story.label && el("p.kicker", {}, marked(story.label, state.patterns)),
    el("h1", { tabindex: -1 }, marked(story.title, state.patterns)),
    story.headline && el("p.headline", {}, marked(story.headline, state.patterns)),
    story.latest && el("p.now", {}, el("b", {}, "Latest: "), marked(story.latest, state.patterns)),
    el("p.standfirst", {}, facts),
    changeSummary(story) && el("p.changed", {}, el("b", {}, "Since the last run: "), changeSummary(story)),
    coverage(story, state),
    el("div.columns", {}, el("div", {}, timeline), el("aside", { id: "context", tabindex: -1 }, beside)),
  );
  const status = listed(
    state.dated && `${entries.length} of ${counted(story.entries.length, "entry", "entries")} within these dates`,
    state.patterns.length > 0 && matchSummary(story, state),
  );
  return { title: story.title, status, content };
}

function lengths(state) {
  const click = () => choose({ every: state.every ? "" : "1" }, "every");
  return el("button.link.every", { type: "button", id: "every", "aria-pressed": Boolean(state.every), click }, "Every event");
}

function matchSummary(story, state) {
  const { titled, hits } = search(story, state);
  const entries = hits.filter((hit) => !hit.isDevelopment).length;
  const found = [
    entries > 0 && counted(entries, "entry", "entries"),
    hits.length > entries && counted(hits.length - entries, "development"),
  ].filter(Boolean);
  if (found.length) return `${found.join(" and ")} ${hits.length === 1 ? "matches" : "match"}`;
  return titled ? "The story’s headlines or names match" : "Nothing in this story matches";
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
  const open = (entry) => entry && reveal(byId(`on-${isoDate(entry.day)}`));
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
function days(entries, state, prefix, lines = []) {
  const item = ([day, rows]) =>
    el(
      "li.day",
      { id: `${prefix}-${isoDate(day)}`, tabindex: -1 },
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
  const line = (row) =>
    el(
      "li",
      firsts.has(row) ? { id: `line-${isoDate(row.day)}`, tabindex: -1 } : {},
      el("p.text", {}, el("b", {}, shortDate(row.day)), " ", marked(row.text, state.patterns)),
      el("p.facts", {}, sourceLink(row.article), " · ", support(row)),
    );
  const chapter = ([headline, rows]) => [headline && el("h4", {}, el("bdi", {}, headline)), el("ol", {}, rows.map(line))];
  const wanted = (row) => state.date === isoDate(row.day) || (state.patterns.length > 0 && holds(row.folded, state.patterns));
  const body = el("details", {}, el("summary", {}, `${counted(lines.length, "more event")}, ${period(lines[0].day, lines.at(-1).day)}`));
  const fill = () => body.childElementCount > 1 || body.append(...[...grouped(lines, (row) => row.chapter)].flatMap(chapter).filter(Boolean));
  body.addEventListener("toggle", fill);
  body.open = Boolean(state.every) || lines.some(wanted);
  if (body.open) fill();
  return el("li.gap", {}, body);
}

function entryView(entry, state) {
  const change = entry.isNews ? "New" : { added: "Added", reworded: "Reworded" }[entry.change];
  const panel = el("div.evidence", { hidden: "" });
  const click = ({ currentTarget }) => {
    panel.hidden = !panel.hidden;
    currentTarget.setAttribute("aria-expanded", !panel.hidden);
    panel.replaceChildren(el("div", {}, evidence(entry)));
  };
  return el(
    "div.entry",
    {},
    el("p.text", {}, marked(entry.text, state.patterns)),
    el(
      "p.facts",
      {},
      change && badge(change),
      sourceLink(entry.article),
      el("span", {}, support(entry)),
      entry.stated ? el("span", {}, "Date stated") : el("span.assumed", {}, "Date assumed"),
      entry.scheduled && el("span.assumed", {}, "Scheduled"),
      el("button.link.why", { type: "button", "aria-expanded": false, click }, "Evidence"),
    ),
    panel,
  );
}

function evidence(entry) {
  const { article } = entry;
  const credit = ({ article }) =>
    el(
      "p.facts",
      {},
      sourceLink(article),
      article.day !== null && el("span", {}, shortDate(article.day)),
      article.title && el("cite", {}, el("bdi", {}, article.title)),
    );
  const published = article.day === null ? "" : `, published on ${weekdayOf(article.day)} ${longDate(article.day)},`;
  const dating = entry.stated
    ? [`The article${published} `, entry.expression ? ["says ", el("q", {}, entry.expression), "."] : "names the day."]
    : "The sentence names no day for its main event, so the article’s publication date stands in.";
  const others = entry.evidence.map((other) =>
    el("li", {}, el("p.text", {}, el("bdi", {}, other.text)), credit(other)),
  );
  const more = entry.reports - 1 - others.length;
  return [
    el("h4", {}, "Why this date"),
    el(
      "p",
      {},
      dating,
      entry.scheduled && " The day still lay ahead, so the event may not have happened.",
      entry.dateArticles > 1 && ` In all, ${counted(entry.dateArticles, "article")} of this story point to the day.`,
    ),
    el("h4", {}, "Taken from"),
    credit(entry),
    entry.was && [el("h4", {}, "In the last run"), el("p.text", {}, el("bdi", {}, entry.was))],
    el("h4", {}, "Other reports of this event"),
    others.length > 0 && el("ul", {}, others),
    more > 0
      ? el("p", {}, `${counted(more, "more report is", "more reports are")} not shown.`)
      : !others.length && el("p", {}, "None."),
  ];
}

function removals(removed) {
  const item = ([day, text]) => el("li", {}, el("b", {}, shortDate(day)), " ", el("bdi", {}, text || "Taken down."));
  const summary = el("summary", {}, `${counted(removed.length, "entry", "entries")} removed since the last run`);
  return el("details.removed", {}, summary, el("ul", {}, removed.map(item)));
}

function missingPage(isGone) {
  const why = isGone ? "The story at this link is gone from this run." : "The story at this link is not on this page.";
  const back = el("nav", {}, el("a.back", { href: "#" }, "← All stories"));
  const content = el("article.story", {}, back, el("h1", { tabindex: -1 }, "No such story"), el("p.empty", {}, why));
  return { title: "No such story", status: "", content };
}

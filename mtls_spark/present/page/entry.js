// One line of a timeline, with its evidence and the commands that correct it.

function entryView(entry, state) {
  const change = entry.isNews ? "New" : { added: "Added", reworded: "Reworded" }[entry.change];
  const [button, panel] = disclosure(`why-${entry.id}`, "Evidence", () => evidence(entry));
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
      button,
    ),
    panel,
  );
}

function evidence(entry) {
  const credit = ({ article }) =>
    el(
      "p.facts",
      {},
      sourceLink(article),
      article.day !== null && el("span", {}, shortDate(article.day)),
      article.title && el("cite", {}, el("bdi", {}, article.title)),
    );
  const others = entry.evidence.map((other) =>
    el("li", {}, el("p.text", {}, el("bdi", {}, other.text)), credit(other)),
  );
  const more = entry.reports - 1 - others.length;
  return [
    el("h4", {}, "Why this date"),
    el(
      "p",
      {},
      dating(entry),
      entry.scheduled && " The day still lay ahead, so the event may not have happened.",
      entry.dateArticles > 1 && ` In all, ${counted(entry.dateArticles, "article")} of this story point to the day.`,
    ),
    el("h4", {}, "Taken from"),
    credit(entry),
    entry.was && [el("h4", {}, "In the last run"), el("p.text", {}, el("bdi", {}, entry.was))],
    entry.first && [
      el("h4", {}, entry.first.length > 1 ? "Joint first" : "First"),
      el("p.first", {}, el("bdi", {}, entry.first.join(", "))),
    ],
    el("h4", {}, "Other reports of this event"),
    others.length > 0 && el("ul", {}, others),
    more > 0
      ? el("p", {}, `${counted(more, "more report is", "more reports are")} not shown.`)
      : !others.length && el("p", {}, "None."),
    el("h4", {}, "To correct it"),
    commands([
      ["Never print it", `drop ${entry.id}`],
      ["Always print it", `pin ${entry.id}`],
      ["Give it another date", `redate ${entry.id} YYYY-MM-DD`],
      ["Put its article into another story", `move ${entry.article.id} OTHER_ID`],
    ]),
  ];
}

function dating({ redated, stated, expression, article }) {
  if (redated) return "An editor set this date.";
  if (!stated) return "The sentence names no day for its main event, so the article’s publication date stands in.";
  const published = article.day === null ? "" : `, published on ${weekdayOf(article.day)} ${longDate(article.day)},`;
  return [`The article${published} `, expression ? ["says ", el("q", {}, expression), "."] : "names the day."];
}

/** DIR stands for the output folder, whose place a page that is sent around should not tell. */
function commands(rows) {
  const row = ([purpose, words]) => [el("dt", {}, purpose), el("dd", {}, el("code", {}, `mtls edit DIR ${words}`))];
  return el("dl.commands", {}, rows.map(row));
}

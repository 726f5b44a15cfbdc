// Beside a story's timeline: its main names, the stories in it and near it, and its chapters with their outlets.

const RELATIONS = { came_from: "Followed from", led_to: "Led to", related: "Related" };
const FEW_OUTLETS = 4;

function context(story, state) {
  const section = (kind, heading, body) => el(`section.${kind}.beside`, {}, el("h2.section", {}, heading), body);
  const name = (words, index) =>
    el("li", {}, el("a", { href: address({ q: words }), id: `name-${index}` }, marked(words, state.patterns)));
  const related = story.related.filter(([, id]) => data.byId.has(id));
  const parts = story.parts.map((part) => ["part", part.id]);
  return [
    story.names.length > 0 && section("names", "Main names", el("ul", {}, story.names.map(name))),
    parts.length > 0 && section("parts", "Stories of this topic", foldedList("parts", parts, 8, relative, state)),
    related.length > 0 && section("related", "Related stories", foldedList("related", related, 4, relative, state)),
    story.chapters.length > 0 &&
      section("chapters", story.chapters.length > 1 ? "Chapters" : "Coverage", chapters(story, state)),
  ].filter(Boolean);
}

function relative([relation, id]) {
  const other = data.byId.get(id);
  const link = el("a", { href: address({ story: id }), id: `related-${id}` }, el("bdi", {}, other.title));
  const facts = listed(RELATIONS[relation], period(other.firstDay, other.lastDay));
  return el("li", {}, el("h3", {}, link), el("p.facts", {}, facts));
}

/** A chapter's link narrows the story to the chapter's dates. */
function chapters(story, state) {
  const item = (chapter, index) => {
    const { headline, firstDay, lastDay, articles } = chapter;
    const dates = { story: story.id, from: isoDate(firstDay), to: isoDate(lastDay) };
    const chosen = state.first === firstDay && state.last === lastDay;
    const link = { href: address(dates), id: `chapter-${index}`, "aria-current": chosen };
    return el(
      "li",
      {},
      story.chapters.length > 1 && el("h3", {}, el("a", link, el("bdi", {}, headline || period(firstDay, lastDay)))),
      el("p.facts", {}, el("b", {}, period(firstDay, lastDay)), ` · ${counted(articles, "article")}`),
      chapter.outlets.length > 0 && chapterOutlets(chapter.outlets, `${story.id}-${index}`, state),
    );
  };
  return el("ol", {}, story.chapters.map(item));
}

/** Publication dates are days, so the outlets of the first day share the first place. */
function chapterOutlets(rows, name, state) {
  const firstDay = rows[0][2];
  const tied = rows.filter(([, , day]) => day === firstDay).length;
  const item = ([source, count, day]) =>
    el(
      "li",
      {},
      el("bdi", {}, source),
      " ",
      rows.length > 1 && day === firstDay && badge(tied > 1 ? "Joint first" : "First"),
      el("span", { title: counted(count, "article") }, ` ${count.toLocaleString("en")} since ${dayAndMonth(day)}`),
    );
  return el("div.outlets", {}, foldedList(name, rows, FEW_OUTLETS, item, state));
}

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

function chapters(story, state) {
  const outlet = ([source, count]) =>
    el("li", {}, el("bdi", {}, source), " ", el("span", { title: counted(count, "article") }, count.toLocaleString("en")));
  const item = ({ id, headline, firstDay, lastDay, articles, outlets }) => {
    const link = { href: address(state, { chapter: id, date: "" }), "aria-current": state.chapter === id };
    return el(
      "li",
      {},
      story.chapters.length > 1 && el("h3", {}, el("a", link, marked(headline || period(firstDay, lastDay), state.patterns))),
      el("p.facts", {}, el("b", {}, period(firstDay, lastDay)), ` · ${counted(articles, "article")}`),
      outlets.length > 0 && el("div.outlets", {}, foldedList(`outlets-${id}`, outlets, FEW_OUTLETS, outlet, state)),
    );
  };
  return el("ol", {}, story.chapters.map(item));
}

// Unpacking the data, and drawing whatever the address asks for.

const FILTERS = ["q", "from", "to"];
let data;
let frontScroll = 0;
let shownStory = null;

async function unpack() {
  const text = atob(byId("data").textContent);
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  const run = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  const articles = run.cited.map(([source, url, title, day]) => ({ source, url, title, day }));
  for (const story of run.stories) {
    story.folded = folded(`${story.headline} ${story.label}`);
    for (const entry of [...story.entries, ...story.developments]) {
      entry.article = articles[entry.article];
      entry.folded = folded(entry.text);
      entry.evidence = entry.evidence.map(([text, article]) => ({ text, article: articles[article] }));
    }
  }
  return { ...run, byId: new Map(run.stories.map((story) => [story.id, story])), oldIds: new Map(run.oldIds) };
}

function draw(state) {
  const story = data.byId.get(data.oldIds.get(state.story) ?? state.story);
  const missing = () => missingPage(data.oldIds.get(state.story) === null);
  const page = !state.story ? frontPage(data, state) : story ? storyPage(story, state) : missing();
  document.title = page.title;
  document.body.classList.toggle("reading", Boolean(state.story));
  byId("status").textContent = page.status;
  byId("view").replaceChildren(page.content);
  byId("tip").hidden = true;
  byId("q").placeholder = story ? "Words in this story" : "A name, a place, any words";
  if (state.dated) byId("dates").setAttribute("aria-expanded", true);
  byId("clear").disabled = !FILTERS.some((name) => state[name]);
  return story;
}

/** Change a choice in place: no step in the history, and no jump. */
function choose(changed, focusId) {
  history.replaceState(null, "", address(readState(), changed));
  draw(readState());
  if (focusId) byId(focusId).focus();
}

/** Follow a link, and put the reader's eye and keyboard where they would expect. */
function navigate() {
  const state = readState();
  const previous = shownStory;
  if (!previous) frontScroll = scrollY;
  for (const name of FILTERS) byId(name).value = state[name];
  shownStory = draw(state)?.id ?? null;
  if (state.story) {
    const day = byId(`on-${state.date}`);
    reveal(day ?? document.querySelector("main h1"));
    if (!day) scrollTo(0, 0);
  } else if (previous) {
    scrollTo(0, frontScroll);
    (byId(`lane-${previous}`) ?? document.querySelector("main h1")).focus({ preventScroll: true });
  }
}

function listen() {
  history.scrollRestoration = "manual";
  addEventListener("hashchange", navigate);
  addEventListener("beforeprint", () => shownStory || draw({ ...readState(), all: "1" }));
  addEventListener("afterprint", () => shownStory || draw(readState()));
  addEventListener("keydown", (event) => {
    if (event.target instanceof HTMLInputElement || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Escape") document.querySelector("a.back")?.click();
    if (event.key === "/") {
      event.preventDefault();
      byId("q").select();
    }
  });
  const form = byId("filters");
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => choose({ [target.id]: target.value, date: "" }));
  byId("clear").addEventListener("click", () => {
    form.reset();
    choose({ q: "", from: "", to: "" }, "q");
  });
  byId("dates").addEventListener("click", ({ target }) => {
    target.setAttribute("aria-expanded", target.getAttribute("aria-expanded") === "false");
  });
  form.hidden = false;
}

function describeRun() {
  const stories = counted(data.totalStories, "story", "stories");
  const sources = data.sources ? ` from ${counted(data.sources, "source")}` : "";
  byId("dateline").append(
    data.newestDay === null ? "" : el("b", {}, `News to ${weekdayOf(data.newestDay)} ${longDate(data.newestDay)}`),
    el("span", {}, `${stories} in ${counted(data.articles, "article")}${sources}`),
    data.stories.length < data.totalStories ? el("span", {}, `This page holds ${data.stories.length} of them`) : "",
  );
  byId("colophon").textContent =
    "Stories, dates and sentences were chosen by a program, and every sentence is quoted from the source beside it. " +
    `Check an entry’s evidence before you rely on it. Made by mtls-spark from run ${data.runId}.`;
}

if (typeof DecompressionStream === "undefined") {
  byId("status").textContent = "This page needs a browser from 2023 or later.";
} else {
  unpack().then((unpacked) => {
    data = unpacked;
    describeRun();
    listen();
    navigate();
  });
}

// Unpacking the data, and drawing whatever the address asks for.

const FILTERS = ["q", "category", "country", "from", "to"];
const places = new Map(); // for each address that the reader has left: how far down they were, and on which link
let data;
let onScreen = { address: null, story: null };
let editing = null; // the field whose changes make up the newest step in the history
let followed = null; // the id of the link that was last clicked: not every browser gives it the focus

async function unpack() {
  const text = atob(byId("data").textContent);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  const run = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  const articles = run.cited.map(([source, url, title, day, id]) => ({ source, url, title, day, id }));
  const chapters = new Map();
  for (const story of run.stories) {
    story.folded = folded([story.title, story.headline, story.label, ...story.names].join("\n"));
    for (const row of story.rows) {
      row.article = articles[row.article];
      row.folded = folded(row.text);
      row.evidence = (row.evidence ?? []).map(([text, article]) => ({ text, article: articles[article] }));
    }
    for (const chapter of story.chapters) chapters.set(chapter.id, Object.assign(chapter, { folded: folded(chapter.headline) }));
    story.entries = story.rows.filter((row) => row.isEntry);
    story.parts = [];
  }
  const stories = new Map(run.stories.map((story) => [story.id, story]));
  for (const story of run.stories) (story.topic = stories.get(story.parent))?.parts.push(story);
  return { ...run, byId: stories, chapters, oldIds: new Map(run.oldIds), gone: new Map(run.gone) };
}

function draw(state) {
  const story = data.byId.get(data.oldIds.get(state.story) ?? state.story);
  const missing = () => missingPage(data.oldIds.get(state.story) === null, data.gone.get(state.story));
  const page = !state.story ? frontPage(data, state) : story ? storyPage(story, state) : missing();
  document.title = page.title;
  document.body.classList.toggle("reading", Boolean(state.story));
  byId("status").textContent = listed(filterSummary(state), page.status);
  byId("skips").replaceChildren(...(page.skips ?? []));
  byId("view").replaceChildren(page.content);
  byId("tip").hidden = true;
  byId("q").placeholder = story ? "Words in this story" : "A name, a place, any words";
  if (FILTERS.slice(1).some((name) => state[name])) byId("dates").setAttribute("aria-expanded", true);
  checkDates(state);
  onScreen = { address: address(state), story: story?.id ?? null };
}

/** Say when a date is not applied. A field that holds 31 February has no value, and tells of it by its validity. */
function checkDates(state) {
  const fault = (name, day, label) => {
    const wrong = Boolean(state[name]) && day === null;
    const unread = byId(name).validity.badInput;
    byId(name).setAttribute("aria-invalid", wrong || unread);
    if (wrong) return `“${state[name]}” is not a date, so ${label} is not applied.`;
    return unread && `The ${label} date is unfinished or does not exist, so it is not applied.`;
  };
  const faults = [fault("from", state.first, "From"), fault("to", state.last, "To")].filter(Boolean);
  byId("fault").textContent = faults.join(" ");
  byId("clear").disabled = !faults.length && !FILTERS.some((name) => state[name]);
}

/** Change a choice in place, with no jump. A `step` is one that Back undoes. */
function choose(changed, focusId, step = false) {
  const target = address(readState(), changed);
  if (step && target !== onScreen.address) history.pushState(null, "", target);
  else history.replaceState(null, "", target);
  draw(readState());
  if (focusId) byId(focusId).focus();
}

/** Follow a link or the history, and put the reader's eye and keyboard where they would expect. */
function navigate() {
  const state = readState();
  const previous = onScreen;
  if (previous.address) places.set(previous.address, { scroll: scrollY, link: followed });
  editing = followed = null;
  byId("filters").reset();
  for (const name of ["q", "category", "country"]) byId(name).value = state[name];
  if (state.first !== null) byId("from").value = state.from;
  if (state.last !== null) byId("to").value = state.to;
  draw(state);
  const place = places.get(onScreen.address);
  const link = place?.link && byId(place.link);
  const day = state.story && (byId(`on-${state.date}`) ?? byId(`line-${state.date}`) ?? byId("chapter"));
  if (link && !state.chapter) {
    link.focus({ preventScroll: true });
    scrollTo(0, place.scroll);
  } else if (day) {
    reveal(day);
  } else if (place && previous.story === onScreen.story) {
    scrollTo(0, place.scroll);
  } else if (state.story || previous.story) {
    const lane = !state.story && place && byId(`lane-${previous.story}`);
    (lane || document.querySelector("main h1")).focus({ preventScroll: true });
    scrollTo(0, state.story ? 0 : (place?.scroll ?? 0));
  }
}

function listen() {
  history.scrollRestoration = "manual";
  addEventListener("hashchange", navigate);
  addEventListener("click", ({ target }) => (followed = target.closest("a[id]")?.id ?? null), true);
  // A story is left as it is, with the evidence that the reader opened.
  addEventListener("beforeprint", () => onScreen.story || draw({ ...readState(), printing: true }));
  addEventListener("afterprint", () => onScreen.story || draw(readState()));
  addEventListener("keydown", (event) => {
    if (event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Escape") document.querySelector("a.back")?.click();
    if (event.key === "/") {
      event.preventDefault();
      byId("q").select();
    }
  });
  listenToFilters(byId("filters"));
}

function listenToFilters(form) {
  form.addEventListener("submit", (event) => event.preventDefault());
  // All that is typed in one visit to a field is one step.
  form.addEventListener("input", ({ target }) => {
    const before = onScreen.address;
    choose({ [target.id]: target.value, date: "" }, null, editing !== target.id || target.matches("select"));
    if (onScreen.address !== before) editing = target.id;
  });
  form.addEventListener("focusout", () => (editing = null));
  form.addEventListener("keyup", () => checkDates(readState()));
  byId("clear").addEventListener("click", () => {
    form.reset();
    editing = null;
    choose(Object.fromEntries(FILTERS.map((name) => [name, ""])), "q", true);
  });
  byId("dates").addEventListener("click", ({ target }) => {
    target.setAttribute("aria-expanded", target.getAttribute("aria-expanded") === "false");
  });
  offer(byId("category"), (story) => story.category, capitalized);
  offer(byId("country"), (story) => story.countries, (code) => COUNTRIES.of(code));
  form.hidden = false;
}

/** Fill a list with the values that the stories have. */
function offer(select, valuesOf, wordsFor) {
  const values = [...new Set(data.stories.flatMap(valuesOf).filter(Boolean))].map((value) => [wordsFor(value), value]);
  values.sort(([a], [b]) => a.localeCompare(b, "en"));
  select.append(...values.map(([words, value]) => el("option", { value }, words)));
  select.parentNode.hidden = !values.length;
}

function describeRun() {
  const stories = counted(data.totalStories, "story", "stories");
  byId("dateline").append(
    data.newestDay === null ? "" : el("b", {}, `News to ${weekdayOf(data.newestDay)} ${longDate(data.newestDay)}`),
    el("span", {}, `${stories} in ${counted(data.articles, "article")}${outlets(data.sources)}`),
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

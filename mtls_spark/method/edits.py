"""An editor's corrections, and what they make of the stories that the method finds.

Ids move when the method thinks again, so an edit names a story by its articles, and a sentence by its words. Both are
digests: of the crawl, an edit holds no word.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from mtls_spark.text.digest import digest

HIDDEN = "hidden by an editor"  # a value of `articles.unplaced`
OF_SENTENCES = ("drop", "pin", "redate")
NO_STORY = ""


@dataclass(frozen=True)
class Anchor:
    """Some articles of a story, as they were when an edit was made."""

    timeline_id: str
    identities: list[str]  # see `article_identity`
    until: str  # the day of the story's newest article
    split_off: bool = False  # an earlier edit made the story, so its id is all that is needed
    is_story: bool | None = False  # and no topic. None in an edit of format 2, which had one level


@dataclass(frozen=True, kw_only=True)
class Edit:
    """`anchors` are the story; the two of a merge; what leaves in a split and what stays; or where a move leads, and
    what it takes there."""

    number: int = 0
    kind: str  # rename, merge, split, move, hide, drop, pin or redate
    arguments: list[str]  # the ids that it was given, in full, and a redate's day
    who: str
    when: str
    anchors: list[Anchor] = field(default_factory=list)
    text: str | None = None  # a rename's, unless it was forgotten
    text_from: list[str] = field(default_factory=list)  # the ids of the articles that `text` is forgotten with
    article: str = ""  # the identity of a sentence's article
    text_key: str = ""  # the digest of its words
    batch: str = ""  # the edits of one file share this, and hold only once all `batch_size` of them are stored
    batch_size: int = 1

    @property
    def new_story(self) -> str:
        """The id of the story that a split makes."""
        return digest("split", self.number, *self.arguments)


@dataclass
class Effect:
    """What an edit did in one run, or why it `lapsed` and did nothing."""

    number: int
    kind: str
    stories: list[str] = field(default_factory=list)  # those that it made or changed; the one to show it on is first
    sentences: list[str] = field(default_factory=list)  # those that it dropped, pinned or redated
    lapsed: str | None = None


def dropped_and_pinned(effects: Iterable[Effect]) -> tuple[set[str], set[str]]:
    """Return the ids of the sentences that a run's edits, oldest first, leave dropped, and those left pinned.

    A redated sentence is pinned to its new day.
    """
    last = {name: effect.kind for effect in effects for name in effect.sentences}
    return {name for name in last if last[name] == "drop"}, {name for name in last if last[name] != "drop"}


@dataclass
class Member:
    """A used article. The method put it in the story `found`, and the edits so far in `story`.

    Either may be `NO_STORY`.
    """

    article_id: str
    published: date
    found: str
    story: str
    chapter: str


@dataclass(frozen=True)
class Sentence:
    """One with the words of a sentence that an edit names."""

    sentence_id: str
    text_key: str
    article_id: str
    published: date


class EditedStories:
    """Applies edits, oldest first, to the stories that they touch.

    `members` are all the articles of these stories and of their topics, and any others that an edit names. `articles`
    gives the used article that stands for an identity, and `topics` the topic of each story that has one. A topic is
    its own, and is edited as a story is.
    """

    def __init__(
        self,
        members: Iterable[Member],
        sentences: Iterable[Sentence],
        articles: Mapping[str, str],
        topics: Mapping[str, str],
    ) -> None:
        self.members = {member.article_id: member for member in members}
        self.topics = dict(topics)
        self.names: dict[str, str] = {}
        self.hidden: set[str] = set()
        self.dropped: set[str] = set()
        self.pinned: set[str] = set()
        self.redated: dict[Sentence, date] = {}
        self.parents: dict[str, str] = {}  # of the stories that were split off
        self.sentences = sorted(sentences, key=lambda sentence: sentence.sentence_id)
        self._articles = articles
        self._moved: dict[str, str] = {}  # the stories that edits have emptied, and where their articles went
        self._stories: dict[str, list[Member]] = defaultdict(list)
        for member in self.members.values():
            self._stories[member.story].append(member)

    def apply(self, edits: Sequence[Edit]) -> list[Effect]:
        """Sentences come last, since what matters to them is the story that their article ends up in."""
        actions = {"rename": self._rename, "merge": self._merge, "split": self._split, "hide": self._hide}
        actions["move"] = self._move_articles
        effects = []
        for edit in sorted(edits, key=lambda edit: (edit.kind in OF_SENTENCES, edit.number)):
            effects.append(effect := Effect(edit.number, edit.kind))
            effect.lapsed = actions.get(edit.kind, self._of_sentence)(edit, effect)
        for effect in effects:
            effect.stories = list(dict.fromkeys([*map(self.shown_as, effect.stories), *effect.stories]))
        self.dropped, self.pinned = dropped_and_pinned(effects)
        return sorted(effects, key=lambda effect: effect.number)

    def timelines_of(self, sentence: Sentence) -> set[str]:
        story = self.members[sentence.article_id].story
        return {story, self.topics.get(story, story)}

    def shown_as(self, story: str) -> str:
        while story in self._moved:
            story = self._moved[story]
        return story

    def _rename(self, edit: Edit, effect: Effect) -> str | None:
        if edit.text is None:
            return "its words were forgotten with the articles that they came from"
        # A name of format 2 goes where the story's id does: to a topic only if that is twice as like it.
        effect.stories = self._heirs(edit.anchors[0], story_weight=2 if edit.anchors[0].is_story is None else 1)[:1]
        if not effect.stories:
            return self._why_no_heir(edit.anchors[0])
        self.names[effect.stories[0]] = edit.text
        return None

    def _hide(self, edit: Edit, effect: Effect) -> str | None:
        effect.stories = self._heirs(edit.anchors[0])
        effect.stories += [story for topic in effect.stories for story in self._parts(topic)[1:]]
        self.hidden.update(effect.stories)
        return None if effect.stories else self._why_no_heir(edit.anchors[0])

    def _merge(self, edit: Edit, effect: Effect) -> str | None:
        sides = [self._heirs(anchor) or self._absorbers(anchor) for anchor in edit.anchors]
        for anchor, stories in zip(edit.anchors, sides, strict=True):
            if not stories:
                return self._why_no_heir(anchor)
            if self.hidden.intersection(stories):
                return "one of its stories is hidden"
        effect.stories = kept, *others = sorted(dict.fromkeys(sides[0] + sides[1]), key=self._is_topic, reverse=True)
        for other in others:
            if self._is_topic(kept) and not self._is_topic(other):  # a story joins a topic, and stays a story
                self.topics[other] = kept
                continue
            if self._is_topic(other):
                self.topics |= dict.fromkeys(self._parts(other), kept)
            elif other in self.topics:
                self.topics.setdefault(kept, self.topics[other])
            self._move(self._stories[other], kept)
            self._moved[other] = kept
            if other in self.names:
                self.names.setdefault(kept, self.names.pop(other))
        return None

    def _split(self, edit: Edit, effect: Effect) -> str | None:
        """An article keeps its side, however the chapters are cut. One that came later goes with its chapter."""
        leaving, staying = ({member.article_id for member in self._placed(anchor)} for anchor in edit.anchors)
        parents = sorted({self.members[name].story for name in leaving} - self.hidden)
        if not parents:
            return "its chapters are in no story"
        chapters = defaultdict(list)
        for member in (member for parent in parents for member in self._stories[parent]):
            chapters[member.chapter].append(member)
        moving = []
        for chapter, members in chapters.items():
            own = [member for member in members if member.article_id in leaving]
            others = [member for member in members if member.article_id not in staying]
            follow = 3 * len(own) >= _size_then(members, edit.anchors[0]) and len(own) > len(members) - len(others)
            going = others if follow else own
            for member in going if len(going) < len(members) else ():
                member.chapter = digest(chapter, edit.new_story)
            moving += going
        self.parents[edit.new_story] = parent = _commonest(member.story for member in moving)[0]
        if parent in self.topics:
            self.topics[edit.new_story] = self.topics[parent]
        self._move(moving, edit.new_story)
        effect.stories = [edit.new_story, *parents]
        return None

    def _move_articles(self, edit: Edit, effect: Effect) -> str | None:
        """Each joins the chapter of the story's article that is nearest in time."""
        target, given = edit.anchors
        story = next(iter(self._heirs(target) or self._absorbers(target)), None)
        if story is None:
            return self._why_no_heir(target)
        if story in self.hidden:
            return "its story is hidden"
        if not (named := self._named(given)):
            return "its articles are no longer in use"
        own, moving = self._stories[story], [member for member in named if member.story != story]
        for member in moving:
            nearest = ((abs(member.published - one.published), one.chapter) for one in own)
            member.chapter = min(nearest, default=(None, digest(story, "moved")))[1]
        effect.stories = [story, *sorted({member.story for member in moving} - {NO_STORY})]
        self._move(moving, story)
        return None

    def _of_sentence(self, edit: Edit, effect: Effect) -> str | None:
        """A drop holds for every article that has the words. A redate does too, and pins one of them."""
        same = [sentence for sentence in self.sentences if sentence.text_key == edit.text_key]
        own = [one for one in same if edit.kind == "drop" or one.article_id == self._articles.get(edit.article)]
        if not own:
            return "no article in use has its sentence" if edit.kind == "drop" else "its sentence is no longer in use"
        own = own if edit.kind == "drop" else own[:1]
        stories = {self.members[sentence.article_id].story for sentence in own} - self.hidden - {NO_STORY}
        if edit.kind == "pin" and not stories:
            return "its article is in no story"
        if edit.kind == "redate":
            self.redated |= dict.fromkeys(same, date.fromisoformat(edit.arguments[1]))
        effect.stories, effect.sentences = sorted(stories), [sentence.sentence_id for sentence in own]
        return None

    def _move(self, members: Sequence[Member], story: str) -> None:
        sources = {member.story for member in members}
        for member in members:
            member.story = story
        self._stories[story] += members
        for source in sources:
            self._stories[source] = [member for member in self._stories[source] if member.story == source]
            if source and not self._stories[source] and not self._is_topic(source):
                self._moved[source] = story

    def _named(self, anchor: Anchor) -> list[Member]:
        names = {self._articles.get(identity, "") for identity in anchor.identities}
        return [self.members[name] for name in sorted(names) if name in self.members]

    def _placed(self, anchor: Anchor) -> list[Member]:
        return [member for member in self._named(anchor) if member.story]

    def _is_topic(self, timeline: str) -> bool:
        return self.topics.get(timeline) == timeline

    def _parts(self, timeline: str) -> list[str]:
        """List a timeline and, if it is a topic, its stories."""
        return [timeline, *sorted(story for story, topic in self.topics.items() if topic == timeline != story)]

    def _heirs(self, anchor: Anchor, story_weight: int = 1) -> list[str]:
        """List the timelines that carry an anchored one on, the most like it first. A story is carried on by stories,
        while any does. Otherwise a topic that is more like it than any of its stories stands for them all."""
        if anchor.split_off:
            return [self.shown_as(anchor.timeline_id)] if anchor.timeline_id in self.parents else []
        placed = self._placed(anchor)
        shares = Counter(name for one in placed for name in {one.story, self.topics.get(one.story, one.story)})
        sizes = {
            name: _size_then([m for part in self._parts(name) for m in self._stories[part]], anchor) for name in shares
        }
        carrying = [name for name in shares if 3 * shares[name] >= sizes[name]]
        stories = [name for name in carrying if anchor.is_story and not self._is_topic(name)]
        weights = {name: 1 if self._is_topic(name) else story_weight for name in shares}
        alike = {name: weights[name] * shares[name] / (len(placed) + sizes[name]) for name in shares}
        heirs: list[str] = []
        for name in sorted(stories or carrying, key=lambda name: (-alike[name], self._is_topic(name), name)):
            if not {*self._parts(name), self.topics.get(name)}.intersection(heirs):
                heirs.append(name)
        return heirs

    def _absorbers(self, anchor: Anchor) -> list[str]:
        """Find the story, if any, that has most of an anchored one's articles among many others."""
        stories = [member.story for member in self._placed(anchor)] if not anchor.split_off else []
        return [story for story in _commonest(stories)[:1] if 2 * stories.count(story) > len(stories)]

    def _why_no_heir(self, anchor: Anchor) -> str:
        if anchor.split_off:
            return "the split that made its story no longer holds"
        return "its story is now a small part of another" if self._placed(anchor) else "its story is gone"


def _size_then(members: Sequence[Member], anchor: Anchor) -> int:
    """Count a group's articles, leaving aside what it has gained since the edit. It carries an anchored story on if
    that makes up a third of them."""
    until = date.fromisoformat(anchor.until)
    return sum(member.published <= until for member in members)


def _commonest(stories: Iterable[str]) -> list[str]:
    counts = Counter(stories)
    return sorted(counts, key=lambda story: (-counts[story], story))

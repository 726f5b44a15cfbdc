"""What a run tells its user: progress on stderr, and then its counts and scores on stdout."""

import json
import sys
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from mtls_spark.config import Config
from mtls_spark.errors import UsageError
from mtls_spark.method.today import AHEAD
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.publish.counts import NO_OUTLET, OTHER_LANGUAGE, UNPLACED
from mtls_spark.pipeline.remembered import differences, settings_of, told
from mtls_spark.present.safe import counted, plain
from mtls_spark.store.tables import STATUSES

if TYPE_CHECKING:
    from mtls_spark.evaluation.scoring import Score
    from mtls_spark.pipeline.draft import Outcome
    from mtls_spark.store.folder import Commit
    from mtls_spark.store.reader import PublishedRun

_LISTED = 10  # faulty files, and causes


def show_progress() -> Progress:
    start = time.monotonic()

    def on_stage(name: str, detail: str) -> None:
        minutes, seconds = divmod(int(time.monotonic() - start), 60)
        print(f"[{minutes:2d}:{seconds:02d}] {name}{': ' + plain(detail) if detail else ''}", file=sys.stderr)

    return Progress(on_stage)


def print_settings(last: "Commit | None", config: Config) -> None:
    """Say which settings differ from those of the run before, and which the folder has remembered."""
    if last is None:
        return
    try:
        changed = differences(settings_of(last), config)
    except UsageError:  # this release refuses one of the old values
        return print("The settings that the folder remembered are replaced.")
    for name, (old, new) in changed.items():
        print(plain(f"Changed {name} from {json.dumps(old)} to {json.dumps(new)}."))
    if kept := [f"{name}={json.dumps(value)}" for name, value in told(config).items() if name not in changed]:
        print(plain(f"Settings, as in the run before: {', '.join(kept)}."))


def print_alerts(alerts: Sequence[str] | None) -> None:
    for alert in alerts or ():
        print(f"Alert: {plain(alert)}.")


def print_outcome(outcome: "Outcome", output: str) -> None:
    row = outcome.summary
    for warning in _warnings(outcome):
        print(f"Warning: {plain(warning)}", file=sys.stderr)
    if outcome.resumed:
        print(f"Nothing new, so nothing was embedded. Run {row['run_id']} was published before it was interrupted;")
        print("its clean-up is now done.")
        print_alerts(row["alerts"])
        return
    print(_read(outcome))
    for cause, number in outcome.causes[:_LISTED]:
        print(f"  {number:,} {plain(cause)}")
    if retired := row["counts"].get("records_retired"):
        print(f"The input settings or the readers have changed, so new readings replace {counted(retired, 'record')}.")
    if redated := row["counts"].get("records_redated"):
        print(f"input.date_order has settled the date of {counted(redated, 'stored record')}.")
    if others := row["files_not_stored"]:
        print(f"Keep {counted(others, 'input file')}, not stored in full. The `inputs` table says which, and why.")
    if outcome.unchanged:
        print("Nothing new, so nothing was embedded, and the timelines stand as they were.")
    else:
        embedded = row["sentences_embedded"]
        work = f"Embedded {counted(embedded, 'sentence')}" if embedded else "Embedded nothing"
        print(f"{work} and clustered {counted(row['blocks_clustered'], 'block')}.")
    print_published(outcome, output)
    _print_languages(row)
    if row["records_used"] and row["counts"].get(NO_OUTLET) == row["total_used"]:
        print("No article has an outlet. If your files give one or a URL, set input.source_field or input.url_field.")
    print_alerts(row["alerts"])


def _warnings(outcome: "Outcome") -> Iterator[str]:
    for file, reason in list(outcome.faults.items())[:_LISTED]:
        yield f"{file}: {reason}"
    if len(outcome.faults) > _LISTED:
        yield f"and {len(outcome.faults) - _LISTED:,} more files, named in `inputs`."
    for path in outcome.rebuilt[:_LISTED]:
        yield f"The cache file {path} was lost or damaged, and is rebuilt. Run `mtls check` on the folder."
    for article in outcome.ahead:
        name = article["name"] or f"Article {article['article_id']}"
        fate = (
            "It is used, but the news does not count as having reached that day"
            if article["status"] == "used"
            else "It waits, as its year must be wrong"
        )
        yield f"{name} is dated {article['published']}, ahead of the crawl. {fate}."
    if outcome.ahead and (more := outcome.summary["counts"][AHEAD] - len(outcome.ahead)):
        yield f"and {more:,} more, whose `reason` in `articles` is '{AHEAD}'."


def _by_reason(row: Mapping[str, Any], prefix: str) -> Counter[str]:
    return Counter({name.removeprefix(prefix): n for name, n in row["counts"].items() if name.startswith(prefix)})


def _print_languages(row: Mapping[str, Any]) -> None:
    languages = _by_reason(row, OTHER_LANGUAGE)
    if languages.total() <= row["total_used"] + row["total_duplicate"]:
        return
    listed = ", ".join(f"{code} {n:,}" for code, n in languages.most_common(5))
    if json.loads(row["settings"])["encoder"]["languages"] == "auto":  # a multilingual model would have taken all
        print(f"Most articles are not in English ({listed}). To use them, run with --config multilingual.")
    else:
        print(f"Most articles are in languages that encoder.languages leaves out ({listed}).")


def print_published(outcome: "Outcome", output: str) -> None:
    row = outcome.summary
    print_lapsed(outcome.run)
    stories = f"{counted(row['total_timelines'], 'timeline')} and {counted(row['total_entries'], 'entry', 'entries')}"
    print(
        f"Published run {row['run_id']} to {plain(output)} in {row['seconds']:.0f} s:"
        f" {stories}, from {counted(row['total_used'], 'article')}."
    )
    if not row["total_timelines"]:
        if not row["total_records"]:
            print("There are no timelines, because the input holds no records.")
        elif not row["total_used"]:
            print("There are no timelines, because no record is in use. The `articles` table gives each one's reason.")
        else:
            print("There are no timelines: these articles do not make up a story yet.")
    if row["total_unplaced"]:
        reasons = "; ".join(f"{n:,} {plain(why)}" for why, n in _by_reason(row, UNPLACED).most_common(_LISTED))
        print(f"  In no story: {counted(row['total_unplaced'], 'article')} ({reasons}).")
    if row["previous_run_id"] and not outcome.unchanged:
        changes = Counter(outcome.run.read("changes", ["change"])["change"].to_pylist())
        for name, words in (("Stories", "new merged split renamed gone"), ("Entries", "added removed reworded")):
            listed = ", ".join(f"{changes[word]:,} {word}" for word in words.split() if changes[word])
            print(f"  {name}: {listed or 'no changes'}.")


def print_lapsed(run: "PublishedRun") -> None:
    lapsed = [effect for effect in run.commit.edits if effect.lapsed]
    for effect in lapsed[-_LISTED:]:
        print(f"Warning: Edit {effect.number} ({effect.kind}) no longer applies: {effect.lapsed}.", file=sys.stderr)
    if len(lapsed) > _LISTED:
        print(f"Warning: and {len(lapsed) - _LISTED:,} earlier edits. `mtls edit DIR list` has all.", file=sys.stderr)


def _read(outcome: "Outcome") -> str:
    row = outcome.summary
    parts = [f"{row[f'records_{status}']:,} {status}" for status in STATUSES if row[f"records_{status}"]]
    if row["records_repeated"]:
        parts.append(f"{row['records_repeated']:,} seen before")
    files = f" from {counted(row['files_read'], 'file')}" if row["files_read"] else ""
    skipped = f" Skipped {counted(row['files_skipped'], 'unchanged file')}." if row["files_skipped"] else ""
    return f"Read {counted(row['records_read'], 'record')}{files}{': ' if parts else ''}{', '.join(parts)}.{skipped}"


def print_scores(scores: Sequence["Score"]) -> None:
    """Print the overall F1 of each metric in each view. The `evaluation` table has the rest."""
    overall = {(s.metric, s.view): s.f1 for s in scores if s.timeline_id is None and s.reference is None}
    metrics, views = (list(dict.fromkeys(key[index] for key in overall)) for index in (0, 1))
    width = max(map(len, metrics), default=0)
    print(f"{'F1':<{width}}" + "".join(f"{view:>10}" for view in views))
    for metric in metrics:
        print(f"{metric:<{width}}" + "".join(f"{overall[metric, view]:>10.3f}" for view in views))

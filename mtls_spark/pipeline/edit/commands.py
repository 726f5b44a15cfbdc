"""The words in which an editor asks for an edit, on the command line or in a file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from mtls_spark.errors import UsageError

# Each action's arguments, and what it does.
EDITS = {
    "rename": ("ID TEXT", "give a story this name and headline"),
    "merge": ("ID ID", "join two stories, under the id of the first"),
    "split": ("ID CHAPTER_ID...", "make these chapters of a story into a story of their own"),
    "move": ("ARTICLE_ID... ID", "put these articles into this story"),
    "hide": ("ID", "leave a story out of the tables"),
    "drop": ("SENTENCE_ID", "never print this sentence"),
    "pin": ("SENTENCE_ID", "always print this sentence, on its date"),
    "redate": ("SENTENCE_ID DATE", "always print this sentence, on another date"),
}
ACTIONS = EDITS | {
    "apply": ("FILE", "make all the edits of a file, one on each line, or else none"),
    "list": ("", "list the edits: who made each and when, and whether it still applies"),
    "undo": ("N", "take back the edit with this number"),
}
_MOST_BYTES = 1 << 20


def check_arguments(action: str, given: Sequence[str]) -> None:
    wanted = ACTIONS[action][0]
    count = len(wanted.split())
    fits = len(given) >= count if "..." in wanted else len(given) == count
    if not fits or (action == "undo" and not given[0].isdecimal()):
        advice = " Put the text in quotes." if action == "rename" and len(given) > count else ""
        raise UsageError(f"Give `mtls edit DIR {f'{action} {wanted}'.strip()}`.{advice}")


def read_commands(path: str) -> dict[str, list[str]]:
    """Return the words of each line that is no comment, by its place. A new name is the rest of its line."""
    from mtls_spark.formats.decoding import decode

    try:
        with Path(path).open("rb") as file:
            data = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Give the path of a local file.") from error
    if len(data) > _MOST_BYTES:
        raise UsageError(f"{path} is over {_MOST_BYTES >> 20} MB. Give a text file with an edit on each line.")
    commands = {}
    for number, line in enumerate(decode(data, "").splitlines(), 1):
        if (line := line.strip().strip("\x1a")) and not line.startswith("#"):
            with at_place(place := f"{path}, line {number}"):
                commands[place] = _words(line)
    if not commands:
        raise UsageError(f"{path} holds no edit. Write one on each line, such as: hide ID")
    return commands


@contextmanager
def at_place(place: str) -> Iterator[None]:
    """Say in a refusal which line of a file it is about."""
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{place}: {error} No edit of the file was made.") if place else error from None


def _words(line: str) -> list[str]:
    action, *arguments = line.split()
    if action not in EDITS:
        raise UsageError(f"{action[:40]!r} is no edit. Start the line with one of {', '.join(EDITS)}.")
    if action == "rename" and len(arguments) > 1:
        name = " ".join(arguments[1:])
        arguments = [arguments[0], name[1:-1] if name[0] + name[-1] in ('""', "''", "“”") else name]
    check_arguments(action, arguments)
    return [action, *arguments]

"""Creating a file that several writers may want, on a store that cannot refuse the second of them.

On GCS, older S3 clients and many FUSE mounts, a later write replaces an earlier one. So the writers first agree on the
content, by Disk Paxos (Gafni and Lamport, 2003): each writes only under its own name, and then looks at what the others
wrote. Whoever writes the file writes the same. This needs only that a listing shows what has been written.
"""

import contextlib
import json
import random
import secrets
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mtls_spark.store.folder import Folder

BALLOTS = "ballots"
_CALL, _VOTE = ".call", ".vote"


def create(folder: "Folder", path: str, record: Mapping[str, Any]) -> None:
    """Create a sealed file such as `commits/000007.json`, or raise FileExistsError if another writer's record wins."""
    _agree(folder, path, record)
    with contextlib.suppress(FileNotFoundError):  # retention may have taken it already
        if folder.read_sealed(path) == json.loads(json.dumps(record)):
            return
    raise FileExistsError(path)


def finish_ballots(folder: "Folder") -> None:
    """Create each file that was voted for by a writer that died, and clear away the other ballots."""
    for name in folder.names(BALLOTS):
        area, _, file = name.partition("-")
        if int(file.partition(".")[0]) > max(folder.numbers(area), default=0):
            _agree(folder, f"{area}/{file}", None)
        else:
            folder.delete(f"{BALLOTS}/{name}")


def _agree(folder: "Folder", path: str, record: Mapping[str, Any] | None) -> None:
    place, writer = f"{BALLOTS}/{path.replace('/', '-')}", secrets.token_hex(8)

    def ballots(kind: str) -> list[str]:
        return sorted(name.removesuffix(kind) for name in folder.names(place) if name.endswith(kind))

    while not folder.exists(path):
        try:
            ours = f"{int(max(ballots(_CALL), default='0')[:6]) + 1:06d}-{writer}"
            folder.write_json(f"{place}/{ours}{_CALL}", None)
            votes = ballots(_VOTE)
            if ballots(_CALL)[-1:] == [ours]:
                chosen = folder.read_sealed(f"{place}/{votes[-1]}{_VOTE}") if votes else record
                if chosen is None:
                    return
                folder.write_sealed(f"{place}/{ours}{_VOTE}", chosen, exclusive=False)
                # Ballots are deleted only once the file exists. So if it does not, this listing was complete.
                if ballots(_CALL)[-1:] == [ours] and not folder.exists(path):
                    folder.write_sealed(path, chosen)
                    break
        except OSError:
            if not folder.exists(path):  # or else another writer has finished, and deleted the ballots
                raise
        time.sleep(random.random() / 4)
    folder.delete(place)

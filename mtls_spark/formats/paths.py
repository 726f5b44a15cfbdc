"""What a file's path says about its records."""

import re
from urllib.parse import unquote

# What Hadoop, Spark, version control, desktops and this job leave beside the data.
NOT_DATA = re.compile(
    r"_SUCCESS|_temporary|_(common_)?metadata|_spark_metadata|_delta_log|_(started|committed)_.*|.*\.crc"
    r"|.*\._COPYING_|.*_\$folder\$|\.spark-staging-.*|\.git|\.gitkeep|\.gitignore|\.ipynb_checkpoints"
    r"|\.DS_Store|\._.*|__MACOSX|Thumbs\.db|desktop\.ini|lost\+found|~\$.*|\.~lock\..*|\.mtls-.*"
)
_DAY_FOLDER = re.compile(r"(?:^|/)(?:\w+=)?(\d{4})([-_./]?)(\d\d)\2(\d\d)/[^/]+$")
_COMPRESSED = re.compile(r"\.(?:gz|bz2|zst|zstd|xz)$", re.I)


def partition_values(path: str) -> dict[str, str | None]:
    """Return the columns that Hive-style folders, such as `date=2024-03-05`, stand for."""
    pairs = (unquote(folder).partition("=") for folder in path.split("/")[:-1] if "=" in folder)
    return {name: None if value == "__HIVE_DEFAULT_PARTITION__" else value for name, _, value in pairs}


def folder_date(path: str) -> str | None:
    """Return the day that the file's own folder is named for. A folder further up may be the day of a download."""
    match = _DAY_FOLDER.search(path)
    return f"{match[1]}-{match[3]}-{match[4]}" if match else None


def file_name(path: str) -> str:
    """Return the file's name without the ending of its compression."""
    return _COMPRESSED.sub("", path.rpartition("/")[2])

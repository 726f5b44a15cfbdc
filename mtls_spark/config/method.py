"""Settings of the method. The equations are those of Yu et al. (2021)."""

from dataclasses import dataclass

from mtls_spark.config.declare import setting


@dataclass(frozen=True)
class ScopeConfig:
    """Which of the stored articles make the stories."""

    window_days: int = setting(
        0, "Use only the articles of this many days, counted back from as_of or the newest article. 0 is all.", low=0
    )
    as_of: str = setting("", "A date, YYYY-MM-DD: leave out what was published or fetched later, to replay the past.")
    query: str = setting("", "Use only the articles that hold all of these words. `mtls run --query` sets it.")

"""Settings for reading files."""

from dataclasses import dataclass

from mtls_spark.config.declare import setting


@dataclass(frozen=True)
class InputConfig:
    """How files become records."""

    max_malformed_share: float = setting(
        0.2, "A run fails, and publishes nothing, past both this share and max_malformed.", low=0, high=1
    )
    max_malformed: int = setting(100, "This many malformed records never fail a run, whatever their share.", low=0)

"""How a setting is declared and checked."""

import math
from dataclasses import Field, field
from typing import Any

from mtls_spark.errors import UsageError

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def setting(
    default: Any, why: str, *, low: float | None = None, high: float | None = None, choices: tuple[str, ...] = ()
) -> Any:
    """Declare a setting. Its type is its default's, and `why` becomes its comment in conf/default.toml."""
    return field(default=default, metadata={"why": why, "low": low, "high": high, "choices": choices})


def allowed(spec: Field) -> str:
    """Say in words which values a setting takes."""
    low, high, choices = (spec.metadata[name] for name in ("low", "high", "choices"))
    kind = _KINDS[type(spec.default)]
    if choices:
        return "one of " + ", ".join(choices)
    if low is not None and high is not None:
        return f"{kind} from {low} to {high}"
    if low is not None:
        return f"{kind}, at least {low}"
    return kind if high is None else f"{kind}, at most {high}"


def checked(name: str, spec: Field, value: Any) -> Any:
    """Return the value in the setting's own type, or refuse it by name."""
    kind = type(spec.default)
    if kind is float and type(value) is int:
        value = float(value)
    low, high, choices = (spec.metadata[key] for key in ("low", "high", "choices"))
    if isinstance(value, str):
        value = next((choice for choice in choices if choice.lower() == value.strip().lower()), value)
    if (
        type(value) is not kind
        or (isinstance(value, float) and not math.isfinite(value))
        or (choices and value not in choices)
        or (low is not None and value < low)
        or (high is not None and value > high)
    ):
        raise UsageError(f"The setting {name} must be {allowed(spec)}, not {value!r}.")
    return value

"""Errors that a user can act on. Each message names the cause and the remedy."""


class MtlsError(Exception):
    """The work failed."""

    exit_code = 1


class UsageError(MtlsError):
    """The arguments, the settings or the input cannot be used."""

    exit_code = 2

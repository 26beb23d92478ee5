"""Errors that are the user's to fix. The command prints them and exits with status 2."""


class InputError(ValueError):
    """Bad input. The message gives the place, what was expected and what was found."""

    @classmethod
    def at(
        cls,
        source: str,
        *,
        expected: str,
        found: str,
        row: int | None = None,
        column: str | None = None,
        advice: str = "",
    ) -> "InputError":
        """An error at one place in a file. Rows count from 1, header excluded."""
        place = source
        if row is not None:
            place += f", row {row}"
        if column is not None:
            place += f", column {column!r}"
        return cls(f"{place}: expected {expected}, found {found}. {advice}".strip())


class LimitError(InputError):
    """The job is past one of the limits in docs/limits.md."""


class DivergenceError(InputError):
    """Training blew up. The message says what to change."""


class MissingExtraError(InputError):
    """An optional package is needed and not installed."""

    def __init__(self, package: str, purpose: str) -> None:
        super().__init__(f"{purpose} needs the package {package}: pip install '{package}'")


def require_at_most(found: int, limit: int, what: str, advice: str = "") -> None:
    """Refuse a job past a stated limit, before any work is spent on it."""
    if found > limit:
        raise LimitError(
            f"too many {what}: {found:,}, and the limit is {limit:,}. {advice}".strip()
        )

"""`separatrix verify`"""

from pathlib import Path

from separatrix.cli.flags import DataArgument, ReadingFlags
from separatrix.cli.output import JsonFlag, show, showing_progress


def verify(
    file: Path,
    data: DataArgument,
    /,
    *,
    tolerance: float | None = None,
    reading: ReadingFlags = None,
    json: JsonFlag = False,
) -> int:
    """Check a proof, or any network, against every row. The exit status is 1 if it fails.

    Example: separatrix verify setosa.json iris

    Parameters
    ----------
    file
        A proof from separate, a model from train or synthesize, or a network typed by hand.
    tolerance
        For a numeric target, how far an answer may be off. The default is 0.
    """
    from separatrix.api.verify import verify

    with showing_progress():
        result = verify(file, data, tolerance=tolerance, **(reading or {}))
    show(result, json)
    return 0 if result.accepted else 1

"""Following a link. It may be old or edited by hand, so as much of it is followed as can be."""

from collections.abc import Callable
from urllib.parse import parse_qsl

from separatrix.core.dataset import Dataset
from separatrix.core.errors import InputError
from separatrix.web.run import Run
from separatrix.web.settings import OF_THE_DATA, Settings
from separatrix.web.start import start_run

_CHOICE_OF_DATA = ("data", "target", "task", "points", *OF_THE_DATA)


def follow_link(
    query: str, start: Settings, own_data: Callable[[Settings], Dataset | None]
) -> tuple[Run, str | None]:
    """The run, and the first thing wrong with the link."""
    texts, faults = {}, []
    for name, text in parse_qsl(query, keep_blank_values=True):
        try:
            start.changed({name: text})
            texts[name] = text
        except InputError as error:
            faults.append(str(error))
    without_data = {name: text for name, text in texts.items() if name not in _CHOICE_OF_DATA}
    for settings in map(start.changed, (texts, without_data)):
        try:
            run = start_run(settings, own_data(settings))
            break
        except InputError as error:
            faults.append(str(error))
    else:
        run = start_run(start, own_data(start))
    return run, f"Part of this link was left out. {faults[0]}" if faults else None

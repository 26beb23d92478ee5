"""What every result can do: print, show in a notebook, and turn into JSON."""

from importlib import import_module
from typing import Any, ClassVar


class Displayed:
    """A notebook shows it as text, with a picture where one helps.

    Views sit above values and results, so they are imported late, here and nowhere else.
    """

    def _repr_html_(self) -> str:
        return str(import_module("separatrix.views.notebook").notebook_html(self))


class Result(Displayed):
    """The base of results. Declare them with `@dataclass(frozen=True, eq=False, repr=False)`.

    `view` names the module in `views/terminal` whose `render(result)` shows it.
    """

    view: ClassVar[str]

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        raise NotImplementedError

    def __rich__(self) -> Any:
        return import_module(f"separatrix.views.terminal.{self.view}").render(self)

    def __repr__(self) -> str:
        return str(import_module("separatrix.views.display").as_text(self))

"""The commands and their flags, as the parser knows them."""

import re
import shlex
from functools import cache

from separatrix.cli.parser import make_app


@cache
def commands():
    """By name, such as "trace" and "plot trace"."""
    app = make_app()
    found = {name: app[name] for name in app if name != "plot"}
    found |= {f"plot {kind}": app["plot"][kind] for kind in app["plot"]}
    return {
        name: command for name, command in found.items() if not name.split()[-1].startswith("-")
    }


@cache
def flags(name):
    arguments = commands()[name].assemble_argument_collection(parse_docstring=True)
    return [each for each in arguments if each.show and each.name.startswith("--")]


def example(name):
    """The words of the example in a command's help."""
    return shlex.split(re.search(r"Example: separatrix (.*)", commands()[name].help)[1])

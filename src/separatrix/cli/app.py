"""The `separatrix` command: exit status 0 for an answer, 1 for a rejection, 2 for bad input."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from cyclopts import App, CycloptsError, Parameter

from separatrix.core.errors import InputError

COMMANDS = (
    *("diagnose", "separate", "trace", "synthesize", "verify"),
    *("train", "predict", "sweep", "export", "plot", "playground"),
)


def make_app(commands: Sequence[str] = COMMANDS) -> App:
    app = App(
        name="separatrix",
        help="Can a network represent the data, can training find that, and does it generalize?",
        default_parameter=Parameter(consume_multiple=True, negative_iterable=()),
        result_action="return_value",
    )
    for position, name in enumerate(commands):
        command = getattr(import_module(f"separatrix.cli.{name}"), name)
        if isinstance(command, App):
            command.sort_key = position
            app.command(command)
        else:
            app.command(command, sort_key=position)
    app.register_install_completion_command()
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):  # A label may be outside the terminal's alphabet.
        sys.stdout.reconfigure(errors="backslashreplace")
    # A command that is named is the only one loaded.
    app = make_app(words[:1] if words and words[0] in COMMANDS else COMMANDS)
    try:
        return int(app(words, exit_on_error=False, print_error=False) or 0)
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python must not flush to it again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (CycloptsError, InputError, OSError) as error:
        print(f"separatrix: {error}", file=sys.stderr)
        return 2
    except MemoryError:
        print("separatrix: this job needs more memory than there is", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130

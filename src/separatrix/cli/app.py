"""The `separatrix` command: exit status 0 for an answer, 1 for a rejection, 2 for bad input."""

import io
import os
import shlex
import sys
from collections.abc import Sequence
from importlib import import_module

from cyclopts import App, CycloptsError, Parameter, UnusedCliTokensError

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
        status = int(app(words, exit_on_error=False, print_error=False) or 0)
        _flush_output()
        return status
    except BrokenPipeError:
        _flush_output()
        return 0
    except UnusedCliTokensError as error:
        extra = shlex.join(error.unused_tokens or ())
        advice = "Put quotes around an expression or a name with spaces, and see --help."
        print(f"separatrix: too many arguments: {extra}. {advice}", file=sys.stderr)
        return 2
    except (CycloptsError, InputError, OSError) as error:
        print(f"separatrix: {error}", file=sys.stderr)
        return 2
    except MemoryError:
        print("separatrix: this job needs more memory than there is", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _flush_output() -> None:
    """A reader that has gone, as `head` does, is no error. A full disk is."""
    try:
        print(end="", flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes at exit.
        if not isinstance(error, BrokenPipeError):
            raise

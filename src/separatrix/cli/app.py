"""The `separatrix` command: exit status 0 for an answer, 1 for a rejection, 2 for bad input."""

import os
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from separatrix.core.errors import InputError

COMMANDS = {
    "diagnose": "Why does this network not fit? Three answers, a verdict, and what to do next.",
    "separate": "Can one perceptron do it? Weights, or a proof that none exist.",
    "trace": "The perceptron rule, step by step, in fractions.",
    "synthesize": "An exact network for a Boolean function.",
    "verify": "Check a proof, or any network, against the data.",
    "train": "Fit a model and save it.",
    "predict": "Apply a saved model to new rows.",
    "sweep": "Success rates and scores over settings and seeds.",
    "export": "Hand a model to ONNX, PyTorch or Verilog.",
    "plot": "Draw a picture.",
    "playground": "Train networks in a live page.",
}

app = App(
    name="separatrix",
    help="Can a network represent the data, can training find that, and does it generalize?",
    default_parameter=Parameter(consume_multiple=True, negative_iterable=()),
    result_action="return_value",
)
for position, (name, summary) in enumerate(COMMANDS.items()):
    app.command(f"separatrix.cli.{name}:{name}", name=name, help=summary, sort_key=position)
app.register_install_completion_command()


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        return int(app(arguments, exit_on_error=False, print_error=False) or 0)
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python must not flush to it again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (CycloptsError, InputError, OSError) as error:
        print(f"separatrix: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130

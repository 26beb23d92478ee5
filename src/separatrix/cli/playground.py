"""separatrix playground"""

from typing import Annotated

from cyclopts import Parameter

from separatrix.cli.flags import FileOrText, ReadingFlags
from separatrix.cli.output import showing_progress
from separatrix.core.network import HiddenActivation
from separatrix.core.recipe import Init, Optimizer


def playground(
    data: FileOrText | None = None,
    /,
    *,
    port: int | None = None,
    browser: bool = True,
    hidden: Annotated[list[int] | None, Parameter(group="Training")] = None,
    activation: Annotated[HiddenActivation | None, Parameter(group="Training")] = None,
    optimizer: Annotated[Optimizer | None, Parameter(group="Training")] = None,
    lr: Annotated[float | None, Parameter(group="Training")] = None,
    batch_size: Annotated[int | None, Parameter(group="Training")] = None,
    l2: Annotated[float | None, Parameter(group="Training")] = None,
    init: Annotated[Init | None, Parameter(group="Training")] = None,
    scale: Annotated[bool, Parameter(group="Training")] = True,
    seed: Annotated[int | None, Parameter(group="Training")] = None,
    reading: ReadingFlags = None,
) -> None:
    """Train networks in a live page, which only this machine can reach.

    Example: separatrix playground plants.csv --target species --hidden 8

    Parameters
    ----------
    data
        A file, a Boolean expression or a built-in to start on. The page can load others.
    port
        The default is 8642, or any free port if that one is taken.
    browser
        Open the page in the default browser.
    hidden
        Units in each hidden layer, as in --hidden 8 4. 0 is no hidden layer.
    activation
        The hidden units' activation. The page starts on tanh.
    optimizer
        The page starts on adam. It does not offer lbfgs.
    lr
        The learning rate.
    batch_size
        Rows per update.
    l2
        Weight decay.
    init
        How the weights start.
    scale
        Standardize number columns and a numeric target.
    seed
        The seed of the starting weights.
    """
    from separatrix.web import server

    with showing_progress():
        served = server.playground(
            data,
            port=port,
            browser=browser,
            hidden=hidden,
            activation=activation,
            optimizer=optimizer,
            lr=lr,
            batch_size=batch_size,
            l2=l2,
            init=init,
            scale=scale,
            seed=seed,
            **(reading or {}),
        )
    print(f"{served}\nPress Ctrl-C to stop.", flush=True)
    served.wait()

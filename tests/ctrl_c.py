"""Ctrl-C at a known point of the work."""

from separatrix.core.progress import listening


def ctrl_c_at(progress):
    """A context in which the first report of progress that starts with these words interrupts."""
    pressed = []

    def listen(message):
        if message.startswith(progress) and not pressed:
            pressed.append(message)
            raise KeyboardInterrupt

    return listening(listen)

"""One tab's state, and the commands that change it. Tabs share nothing that can change."""

import json
from base64 import b64decode
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any
from urllib.parse import parse_qsl

from separatrix.core.dataset import Dataset
from separatrix.core.errors import InputError
from separatrix.web import limits
from separatrix.web.exports import EXPORTS
from separatrix.web.frames import Camera
from separatrix.web.jobs import Job, Message, error_message
from separatrix.web.logic import logic_view
from separatrix.web.plane import Plane
from separatrix.web.problem import Problem
from separatrix.web.questions import QUESTIONS
from separatrix.web.run import Run
from separatrix.web.scene import catalogue, scene
from separatrix.web.settings import OF_THE_DATA, TUNABLE, Settings
from separatrix.web.sources import Upload
from separatrix.web.start import start_run

_LONGEST_FILE_NAME = 120


class Session:
    """A command that is refused changes nothing. Each one is answered last by `ready`."""

    def __init__(
        self, start: Settings, given: Dataset | None, send: Callable[[Message], None]
    ) -> None:
        self._start, self._given, self._send = start, given, send
        self._upload: Upload | None = None
        self._job: Job | None = None
        self._begin(start)
        send({"type": "catalogue", "given": given and given.name, **catalogue()})

    @property
    def run(self) -> Run:
        return self._camera.run

    def handle(self, text: str) -> None:
        try:
            self._obey(_parsed(text))
        except Exception as error:
            self._send_settings()
            self._send(error_message(error))
        self._send({"type": "ready"})

    def cancel_job(self) -> None:
        if self._job:
            self._job.cancel()

    def _obey(self, command: Any) -> None:
        match command:
            case {"do": "advance", "steps": int(steps)} if 0 < steps <= limits.MAX_STEPS_PER_FRAME:
                self.run.advance(self.run.affordable(steps))
                self._send_frame()
            case {"do": "open", "query": str(query)}:
                self._open(dict(parse_qsl(query, keep_blank_values=True)))
            case {"do": "set", "texts": dict(texts)} if all(type(t) is str for t in texts.values()):
                self._change(self.settings.changed(texts), restart=bool(command.get("restart")))
            case {
                "do": "weight",
                "layer": int(layer),
                "unit": int(unit),
                "source": int() | None as source,
                "value": int() | float() as value,
            }:
                self._set_weight(layer, unit, source, value)
            case {"do": "upload", "name": str(name), "content": str(content)}:
                self._take_upload(name, content)
            case {"do": "ask", "question": str(name)} if name in QUESTIONS:
                self.cancel_job()
                work = partial(QUESTIONS[name], self.run.problem, self.settings, self.run.steps)
                self._job = Job(work, self._send)
            case {"do": "cancel"}:
                self.cancel_job()
            case {"do": "export", "what": str(name)} if name in EXPORTS:
                self._send({"type": "file", "what": name, **asdict(EXPORTS[name](self.run))})
            case _:
                raise InputError("The page sent a command that the server does not know.")

    def _begin(self, settings: Settings) -> None:
        self._watch(start_run(settings, self._given, self._upload), settings)

    def _watch(self, run: Run, settings: Settings) -> None:
        self._camera = Camera(run, Plane(run.problem, drawn=settings.data == "drawn"))
        self.settings = settings

    def _open(self, texts: dict[str, str]) -> None:
        """Follow a link. Even a bad one leaves the page with something to show."""
        own = {"upload": self._upload, "given": self._given}
        lacks_file = own.get(texts.get("data", ""), True) is None
        if lacks_file:
            texts = {k: v for k, v in texts.items() if k not in ("data", *OF_THE_DATA)}
        try:
            self._begin(self._start.changed(texts))
        finally:
            self._send_everything()
        if lacks_file:
            raise InputError("A link holds the settings but not your file. Load the file again.")

    def _change(self, settings: Settings, restart: bool = False) -> None:
        changes = settings.differences(self.settings)
        goes_on = bool(self.run.log) and not restart
        if goes_on and changes.keys() <= set(TUNABLE):
            if changes:
                self.run.retune(**changes)
            self.settings = settings
            self._send_settings()
            return
        if goes_on and changes.keys() == {"axes"} and not settings.features:
            self.run.problem = Problem(self.run.problem.original, settings)
            self._watch(self.run, settings)
        else:
            self._begin(settings)
        self._send_everything()

    def _set_weight(self, layer: int, unit: int, source: int | None, value: float) -> None:
        if not abs(value) <= limits.LARGEST_WEIGHT:
            raise InputError(f"A weight can be {limits.LARGEST_WEIGHT:,.0f} in size at most.")
        self.run.set_weight(layer, unit, source, value)
        self._send_frame()

    def _take_upload(self, name: str, content: str) -> None:
        """A table is kept even if its last column makes no target, as another can be chosen."""
        try:
            decoded = b64decode(content, validate=True)
        except ValueError:
            raise InputError("The file was damaged on its way to the server.") from None
        self._upload = Upload.read(name[:_LONGEST_FILE_NAME], decoded)
        self._change(self.settings.changed({"data": "upload", "target": "", "task": ""}), True)

    def _send_everything(self) -> None:
        self._send_settings()
        self._send({"type": "scene", **scene(self.run, self._camera.plane)})
        self._send_frame()
        if self.settings.mode == "logic":
            self._send({"type": "logic", **logic_view(self.settings.bits)})

    def _send_settings(self) -> None:
        table = self._upload and self._upload.table
        self._send(
            {
                "type": "settings",
                "values": asdict(self.settings),
                "query": self.settings.query(self._start),
                "upload": table and {"name": table.name, "columns": table.names},
            }
        )

    def _send_frame(self) -> None:
        self._send({"type": "frame", **self._camera.frame()})


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None

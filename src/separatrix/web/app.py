"""The web application: static files, and one WebSocket for each tab."""

import asyncio
import json
from contextlib import suppress
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.routing import Mount, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.websockets import WebSocket, WebSocketDisconnect

from separatrix.core.dataset import Dataset
from separatrix.web import limits
from separatrix.web.guard import SameOriginOnly
from separatrix.web.messages import Message
from separatrix.web.session import Session
from separatrix.web.settings import Settings

_STATIC = Path(__file__).with_name("static")
_TRY_AGAIN_LATER = 1013


def make_app(start: Settings, given: Dataset | None) -> Starlette:
    tabs: set[WebSocket] = set()

    async def live(socket: WebSocket) -> None:
        await socket.accept()
        if len(tabs) >= limits.MAX_TABS:
            await socket.close(_TRY_AGAIN_LATER, f"{limits.MAX_TABS} tabs are open already.")
            return
        tabs.add(socket)
        try:
            await _converse(socket, start, given)
        finally:
            tabs.remove(socket)

    return Starlette(
        routes=[
            WebSocketRoute("/live", live),
            Mount("/", StaticFiles(directory=_STATIC, html=True)),
        ],
        middleware=[Middleware(SameOriginOnly)],
    )


async def _converse(socket: WebSocket, start: Settings, given: Dataset | None) -> None:
    """Commands are obeyed in order, in a thread, so that no tab holds up another."""
    loop = asyncio.get_running_loop()
    outbox: asyncio.Queue[str] = asyncio.Queue()

    def send(message: Message) -> None:
        text = json.dumps(message, allow_nan=False, separators=(",", ":"))
        loop.call_soon_threadsafe(outbox.put_nowait, text)

    async def deliver() -> None:
        with suppress(WebSocketDisconnect):
            while True:
                await socket.send_text(await outbox.get())

    session = await run_in_threadpool(Session, start, given, send)
    delivery = asyncio.create_task(deliver())
    try:
        while (event := await socket.receive())["type"] == "websocket.receive":
            await run_in_threadpool(session.handle, event.get("text") or "")
    finally:
        session.cancel_job()
        delivery.cancel()

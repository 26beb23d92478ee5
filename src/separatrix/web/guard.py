"""Keeps other web sites out of a server that has no passwords."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

# Any port, since an SSH tunnel may change it.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def _is_allowed(scope: Scope) -> bool:
    """`Host` stops DNS rebinding. `Origin` stops a foreign page, which cannot leave it out."""
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    own = f"http://{host}"
    origin = headers.get("origin", own if scope["type"] == "http" else None)
    return bool(_LOOPBACK.fullmatch(host)) and origin == own


class SameOriginOnly:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if _is_allowed(scope):
            await self.app(scope, receive, send_with_headers)
        elif scope["type"] == "http":
            text = "The playground answers only its own page, at 127.0.0.1 or localhost."
            await PlainTextResponse(text, 403)(scope, receive, send)
        else:
            await WebSocketClose()(scope, receive, send)

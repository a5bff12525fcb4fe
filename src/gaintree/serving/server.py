"""The editor's server. It listens on loopback only, and answers only its own page."""

import json
import secrets
import socket
from collections.abc import Callable
from threading import Lock
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from gaintree.errors import GaintreeError, cause_of, held_notices
from gaintree.language import _, current_language, speaking
from gaintree.serving.session import Session, Stale

_ADDRESS = "127.0.0.1"
_LARGEST_BODY = 1 << 20
_CALLS = ("state", "edit", "candidates", "preview", "profile", "download")
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",  # the address holds the token
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class _Refusal(GaintreeError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def _check_sender(request: Request, token: str) -> None:
    """Another site can make a browser ask us, even by its own name if that points here."""
    host = request.headers.get("host", "")
    if host.rsplit(":", 1)[0] not in (_ADDRESS, "localhost"):  # a tunnel may change the port
        raise _Refusal(
            403, _("The editor accepts requests only at {address}.").format(address=_ADDRESS)
        )
    if request.headers.get("origin", f"http://{host}") != f"http://{host}":
        raise _Refusal(403, _("The editor accepts requests only from its own page."))
    given = request.query_params.get("token", "").encode(errors="replace")
    if not secrets.compare_digest(given, token.encode()):
        raise _Refusal(
            403,
            _(
                "Open the whole address that `gaintree edit` printed, with its token. The address "
                "changes each time the editor starts."
            ),
        )


async def _body_of(request: Request) -> Any:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > _LARGEST_BODY:
                raise _Refusal(413, _("The request is too large."))
        return json.loads(body)
    except _Refusal:
        raise
    except (ValueError, RecursionError, ClientDisconnect):
        raise GaintreeError(_("A request must be a JSON object.")) from None


def _json(value: Any, status: int = 200) -> Response:
    return Response(json.dumps(value), status, _HEADERS, "application/json")


def application(session: Session, token: str) -> Starlette:
    lang, lock = current_language(), Lock()

    def in_turn(work: Callable[..., Any], *arguments: Any) -> Any:
        with lock, held_notices():
            return work(*arguments)

    async def answer(request: Request) -> Response:
        _check_sender(request, token)
        name = request.path_params["call"]
        if request.method != "POST" and not name:
            return Response(
                await run_in_threadpool(in_turn, session.page), 200, _HEADERS, "text/html"
            )
        if request.method != "POST" or name not in _CALLS:
            raise _Refusal(404, _("The editor has no such page."))
        result = await run_in_threadpool(in_turn, getattr(session, name), await _body_of(request))
        if isinstance(result, dict):
            return _json(result)
        return Response(result, 200, _HEADERS, "application/octet-stream")

    async def endpoint(request: Request) -> Response:
        with speaking(lang):
            try:
                return await answer(request)
            except GaintreeError as error:
                status = 409 if isinstance(error, Stale) else getattr(error, "status", 400)
                if request.method != "POST":  # a person reads this, and not the page's script
                    return Response(str(error), status, _HEADERS, "text/plain")
                return _json({"error": str(error)}, status)

    return Starlette(routes=[Route("/{call:path}", endpoint, methods=["GET", "POST"])])


class Server:
    """Bound at once, so that its address can be opened before it runs."""

    def __init__(self, session: Session, port: int = 0) -> None:
        try:
            self._socket = socket.create_server((_ADDRESS, port))
        except OSError as error:
            message = _(
                "Cannot listen on port {port}: {cause}. Leave out --port to use a free port."
            )
            raise GaintreeError(message.format(port=port, cause=cause_of(error))) from error
        token = secrets.token_urlsafe(24)
        self.address = f"http://{_ADDRESS}:{self._socket.getsockname()[1]}/?token={token}"
        config = uvicorn.Config(
            application(session, token),
            ws="none",
            lifespan="off",
            log_level="error",
            proxy_headers=False,
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Until `stop`, or a signal, which is raised again afterwards."""
        self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True

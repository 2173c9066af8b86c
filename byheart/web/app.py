"""The HTTP side of the resident server: loopback only, behind a token, with Host and Origin checked."""

import json
import secrets
import socket
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import anyio
import msgspec
import uvicorn
from msgspec.structs import asdict
from starlette import routing
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from byheart.opening import Parts
from byheart.web.openapi import document
from byheart.web.replies import Problem, Written
from byheart.web.routes import ROUTES
from byheart.web.routing import Route
from curator.errors import BadUsage, ByheartError, NotFound, StoreDamaged, Unreachable
from curator.language.text import well_formed
from curator.store.locks import Busy

LARGEST_BODY = 16 << 20
# Few, so that a busy client leaves the interpreter to the hooks.
_WORKERS = 2
_STATUSES = (
    (NotFound, 404),
    (BadUsage, 400),
    (StoreDamaged, 503),
    (Unreachable, 503),
    (Busy, 503),
    (ByheartError, 409),
)
# A prompt may come in the address.
_LONGEST_HEAD = 2 << 20
_STATIC = Path(__file__).with_name("static")
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}

# The parts, and a list that takes what they have to tell this thread from then on.
Opening = Callable[[], tuple[Parts, list[str]]]
Endpoint = Callable[[Request], Awaitable[Response]]


class WebSide:
    def __init__(self, opening: Opening, port: int, last_port: Path) -> None:
        listener = _listen(port, last_port)
        self.port = listener.getsockname()[1]
        with suppress(OSError):
            last_port.write_text(str(self.port))
        self.url = f"http://127.0.0.1:{self.port}"
        self.token = secrets.token_urlsafe(32)
        self._opening = opening
        self._workers = anyio.CapacityLimiter(_WORKERS)
        pages = {f"/{file.relative_to(_STATIC)}": file for file in _STATIC.rglob("*") if file.suffix in _MEDIA_TYPES}
        pages["/"] = pages.pop("/index.html")
        routes = [routing.Route(path, self._guarded(_static(file), public=True)) for path, file in pages.items()]
        routes.append(routing.Route("/openapi.json", self._guarded(_specification)))
        routes += [routing.Route(r.path, self._guarded(self._endpoint(r)), methods=[r.method]) for r in ROUTES]
        app = Starlette(routes=routes, exception_handlers={HTTPException: self._unrouted, Exception: _unexpected})
        app.router.redirect_slashes = False
        quiet: dict[str, Any] = {"log_config": None, "access_log": False, "lifespan": "off", "ws": "none"}
        self._server = uvicorn.Server(uvicorn.Config(app, h11_max_incomplete_event_size=_LONGEST_HEAD, **quiet))
        threading.Thread(target=self._server.run, args=([listener],), daemon=True).start()

    def stop(self) -> None:
        self._server.should_exit = True

    def _refusal(self, request: Request, *, public: bool) -> Response | None:
        hosts = (f"127.0.0.1:{self.port}", f"localhost:{self.port}")
        if request.headers.get("host") not in hosts or request.headers.get("origin") not in (
            None,
            *(f"http://{h}" for h in hosts),
        ):
            return _problem(403, "That Host or Origin is not this server's.", f"Use {self.url}.")
        given = request.headers.get("authorization")
        if given is None and request.url.path == "/health":
            return _reply({"status": "ok"})
        if public or secrets.compare_digest((given or "").encode(), f"Bearer {self.token}".encode()):
            return None
        return _problem(401, "The token is missing or wrong.", "`byheart web --no-open` prints it.")

    def _guarded(self, endpoint: Endpoint, *, public: bool = False) -> Endpoint:
        async def guarded(request: Request) -> Response:
            return self._refusal(request, public=public) or await endpoint(request)

        return guarded

    def _unrouted(self, request: Request, error: Exception) -> Response:
        status = error.status_code if isinstance(error, HTTPException) else 404
        return self._refusal(request, public=False) or _problem(
            status, "There is no such route.", "/openapi.json lists them."
        )

    def _endpoint(self, route: Route) -> Endpoint:
        kind = route.types[0]

        def answer(given: object) -> object:
            parts, notices = self._opening()
            if not route.writes:
                return route.handle(parts, given)
            with parts.store.noting_runs() as runs:
                result = route.handle(parts, given)
            return {**asdict(Written(runs[-1] if runs else None, notices)), **msgspec.to_builtins(result)}

        def work(fields: Any) -> Response:
            try:
                return _reply(answer(msgspec.convert(fields, kind, strict=route.has_body)))
            except msgspec.ValidationError as error:
                return _problem(422, f"{error}.", "/openapi.json gives each field's form.")
            except ByheartError as error:
                return _problem(
                    next(status for kind, status in _STATUSES if isinstance(error, kind)), error.cause, error.hint
                )

        async def endpoint(request: Request) -> Response:
            body = bytearray()
            async for part in request.stream():
                body += part
                if max(len(body), int(request.headers.get("content-length", 0))) > LARGEST_BODY:
                    return _problem(
                        413,
                        f"A body holds at most {LARGEST_BODY >> 20} MB.",
                        "For a larger import, use `byheart import`.",
                    )
            try:
                loose = json.loads(body or b"{}") if route.has_body else dict(request.query_params)
                fields = {**json.loads(well_formed(json.dumps(loose, ensure_ascii=False))), **request.path_params}
            except (ValueError, TypeError, RecursionError):
                return _problem(400, "The body is not a JSON object.", "/openapi.json gives its form.")
            return await anyio.to_thread.run_sync(work, fields, limiter=self._workers)

        return endpoint


def _listen(port: int, last_port: Path) -> socket.socket:
    """With 0, on the last one if that is free, so that bookmarks and open tabs outlast a server."""
    listen = partial(socket.create_server, backlog=256)
    if not port:
        with suppress(OSError, ValueError, OverflowError):
            return listen(("127.0.0.1", int(last_port.read_text())))
    try:
        return listen(("127.0.0.1", port))
    except OSError as error:
        raise ByheartError(f"Port {port} cannot be used: {error.strerror}.", "Give another --port, or none.") from None


def _static(file: Path) -> Endpoint:
    async def endpoint(request: Request) -> Response:
        return Response(file.read_bytes(), headers=_HEADERS, media_type=_MEDIA_TYPES[file.suffix])

    return endpoint


async def _specification(request: Request) -> Response:
    return _reply(document())


def _unexpected(request: Request, error: Exception) -> Response:
    return _problem(
        500, f"Something unexpected went wrong ({type(error).__name__}).", "Try the same with the CLI and -v."
    )


def _reply(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, _HEADERS, "application/json")


def _problem(status: int, cause: str, hint: str) -> Response:
    return _reply(Problem(well_formed(cause), hint), status)

"""The browser pad's routes, and the checks in front of them."""

import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from scenes import screens
from scenes.frame import Target
from scenes.model import FormReply
from scenes.touches import Pressed
from surface.host import Host
from surface.web.access import Access, PairedDevice
from surface.web.pairing import PendingPairings
from surface.web.stream import Stream, Streams

MAX_PADS = 16
MOST_IN_RECAP = 300  # There is room for every row that can need its user.
MAX_BODY = 2048
MAX_ANSWER = 32 << 10  # the longest typed text, with every character escaped
REQUESTS_PER_SECOND = 60  # for each paired device
UNPAIRED_PER_SECOND = 10  # for each address, counting only wrong tokens and pairing

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]

_MANIFEST = {
    "id": "/",
    "name": "Cuelight",
    "scope": "/",
    "display": "standalone",
    "background_color": "#0c0e12",
    "icons": [
        {"src": f"app-{size}.png", "sizes": f"{size}x{size}", "purpose": "any maskable"}
        for size in (192, 512)
    ],
}

Body = TypeVar("Body")


class Pairing(Struct):
    code: str
    name: str = "A browser"


class HomeScreen(Struct):
    code: Annotated[str, Meta(min_length=32)]


class StreamBody(Struct):
    stream: str


class Act(StreamBody):
    target: Target
    seconds_down: float = 0.0
    reason: str = ""
    replies: tuple[FormReply, ...] = ()
    text: str = ""  # a typed prompt
    cue: int | None = None  # or else the position of a cue in the settings


class Reading(StreamBody):
    request: int  # its serial


class ResultReading(StreamBody):
    turn: str  # the id of its record


class Period(StreamBody):
    seconds: Annotated[int, Meta(ge=0, le=1 << 32)]


class WebPad:
    def __init__(self, host: Host, access: Access, on_paired: Callable[[], None]) -> None:
        self._host, self._access, self._on_paired = host, access, on_paired
        self._streams, self._pairings = Streams(), PendingPairings(host)
        self._second, self._requests = 0, Counter[str]()

    def app(self, origins: list[str]) -> ASGIApp:
        routes = Starlette(
            routes=[
                Route("/pair", self._pair, methods=["POST"]),
                Route("/invite", self._invite, methods=["POST"]),
                Route("/manifest", _manifest),
                Route("/alive", self._alive, methods=["POST"]),
                Route("/screen", self._open),
                Route("/read", self._read, methods=["POST"]),
                Route("/result", self._result, methods=["POST"]),
                Route("/seen", self._seen, methods=["POST"]),
                Route("/recap", self._recap, methods=["POST"]),
                Route("/act", self._act, methods=["POST"]),
                Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
            ]
        )

        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            async def send_with_policy(message: Message) -> None:
                if message["type"] == "http.response.start":
                    message["headers"] = [*message["headers"], *_HEADERS]
                await send(message)

            refusal = _refusal(scope, origins)
            await (Response(status_code=refusal) if refusal else routes)(scope, receive, send_with_policy)

        return guarded

    async def _pair(self, request: Request) -> Response:
        self._count(_address(request), UNPAIRED_PER_SECOND)
        pairing = await _body(request, Pairing)
        name = f"{pairing.name[:40]} at {_address(request)}"
        if not (invitation := self._access.redeem(pairing.code)):
            raise HTTPException(401)
        replaced = self._access.device_of(_token(request))

        def admit() -> None:
            self._access.admit(invitation.token, name, f"{request.headers['origin']}/")
            if replaced:
                self._access.revoke(replaced.id)
            self._on_paired()

        if invitation.needs_a_hold and not replaced:
            self._pairings.ask_about(invitation.token, name, admit)
        else:
            admit()
        return JSONResponse({"token": invitation.token})

    async def _invite(self, request: Request) -> Response:
        home_screen = await self._admitted_body(request, HomeScreen)
        self._access.invite_a_home_screen(home_screen.code, _token(request))
        return Response(status_code=204)

    async def _open(self, request: Request) -> Response:
        if number := self._pairings.numbers.get(_token(request)):
            self._count(_address(request), UNPAIRED_PER_SECOND)
            return JSONResponse({"number": number}, status_code=403)
        device, token = self._admit(request), _token(request)
        if len(self._streams) >= MAX_PADS:
            raise HTTPException(503, f"{MAX_PADS} pads are open already")
        return Stream(self._host, device.name, lambda: bool(self._access.device_of(token)), self._streams)

    async def _alive(self, request: Request) -> Response:
        self._stream(await self._admitted_body(request, StreamBody)).unanswered = 0
        return Response(status_code=204)

    async def _read(self, request: Request) -> Response:
        reading = await self._admitted_body(request, Reading)
        self._stream(reading)
        for row in self._host.board.rows:
            if row.queue and (front := row.front) and front.serial == reading.request:
                return _json(screens.text_of(front.request))
        raise HTTPException(410, "that request is not in front")

    async def _result(self, request: Request) -> Response:
        reading = await self._admitted_body(request, ResultReading)
        self._stream(reading)
        if (text := await self._host.history.result(reading.turn)) is None:
            raise HTTPException(410, "that result is no longer kept")
        return _json(screens.result_text(text))

    async def _seen(self, request: Request) -> Response:
        """For a result in the recap, which may have no row."""
        reading = await self._admitted_body(request, ResultReading)
        self._stream(reading)
        await self._host.history.mark_seen(reading.turn)
        return Response(status_code=204)

    async def _recap(self, request: Request) -> Response:
        period = await self._admitted_body(request, Period)
        self._stream(period)
        entries = await self._host.history.recap(period.seconds, MOST_IN_RECAP + 1)
        return _json({"entries": entries[:MOST_IN_RECAP], "has_more": len(entries) > MOST_IN_RECAP})

    async def _act(self, request: Request) -> Response:
        act = await self._admitted_body(request, Act)
        surface = self._stream(act).surface.id
        # The page has a cue only as it is shown. If the cues have changed since, so has the target.
        text = act.text if act.cue is None else dict(enumerate(self._host.board.rules.cues)).get(act.cue, "")
        press = Pressed(surface, act.target, act.seconds_down, act.reason, act.replies, text)
        if not screens.is_live(self._host.board.rows, press):
            raise HTTPException(410, "that press would do nothing")
        self._host.apply(press)
        return Response(status_code=204)

    async def _admitted_body(self, request: Request, shape: type[Body]) -> Body:
        body = await _body(request, shape) if self._access.device_of(_token(request)) else None
        self._admit(request)  # Reading the body can be slow enough to outlast a revocation.
        assert body
        return body

    def _admit(self, request: Request) -> PairedDevice:
        device = self._access.device_of(_token(request))
        if device is None:
            self._count(_address(request), UNPAIRED_PER_SECOND)
            raise HTTPException(401)
        self._count(device.id, REQUESTS_PER_SECOND)
        self._access.note_visit(device)
        return device

    def _stream(self, named: StreamBody) -> Stream:
        if (stream := self._streams.get(named.stream)) is None:
            raise HTTPException(409, "that stream has closed")
        return stream

    def _count(self, client: str, limit: int) -> None:
        if (second := int(time.monotonic())) != self._second:
            self._second, self._requests = second, Counter()
        self._requests[client] += 1
        if self._requests[client] > limit:
            raise HTTPException(429)


async def _manifest(request: Request) -> Response:
    """An installed pad starts with the query that the page has asked with. `home.js` says why."""
    return _json(_MANIFEST | {"start_url": f"/?{request.url.query}".removesuffix("?")})


def _refusal(scope: Scope, origins: list[str]) -> int | None:
    headers = Headers(scope=scope)
    own_origin = f"{scope['scheme']}://{headers.get('host', '').lower()}"
    if own_origin not in origins:  # DNS rebinding
        return 421
    if headers.get("origin", own_origin if scope["method"] != "POST" else "") != own_origin:
        return 403
    largest = MAX_ANSWER if scope["path"] == "/act" else MAX_BODY
    if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > largest:
        return 413
    return None


async def _body(request: Request, shape: type[Body]) -> Body:
    try:
        return msgspec.json.decode(await request.body(), type=shape)
    except (msgspec.DecodeError, ValueError, RecursionError, ClientDisconnect):
        raise HTTPException(400) from None


def _json(body: object) -> Response:
    return Response(msgspec.json.encode(body), media_type="application/json")


def _token(request: Request) -> str:
    return request.headers.get("authorization", "").removeprefix("Bearer ")


def _address(request: Request) -> str:
    return request.client.host if request.client else ""

"""The one place where JSON from an agent or a client is decoded."""

import re
from collections.abc import Callable
from functools import cache
from types import UnionType
from typing import Any, TypeVar

import msgspec

Value = TypeVar("Value")

_HIGH, _LOW = rb"\\u[dD][89abAB]..", rb"\\u[dD][c-fC-F].."
_HALF = re.compile(rb"%s(?!%s)|%s(?<!%s%s)" % (_HIGH, _LOW, _LOW, _HIGH, _LOW))
_decoder_for: Callable[[Any], msgspec.json.Decoder[Any]] = cache(msgspec.json.Decoder)


class BadJson(ValueError):
    """It is not JSON, or it has the wrong shape."""


class TooLarge(BadJson):
    def __init__(self) -> None:
        super().__init__("it has too many parts, or they are nested too deeply")


def decode(data: bytes | msgspec.Raw, shape: type[Value] | UnionType) -> Value:
    """One broken character does not cost the whole message. Raises BadJson."""
    try:
        decoder: msgspec.json.Decoder[Value] = _decoder_for(shape)
        try:
            return decoder.decode(data)
        except msgspec.ValidationError:
            raise
        except (msgspec.DecodeError, UnicodeError):
            return decoder.decode(with_valid_text(bytes(data)))
    except msgspec.DecodeError as error:
        raise BadJson(str(error)[:300]) from None
    except RecursionError:
        raise TooLarge from None


def decode_or_none(data: bytes | msgspec.Raw, shape: type[Value]) -> Value | None:
    """For what may be cut or half written, such as a line of a transcript."""
    try:
        return decode(data, shape)
    except BadJson:
        return None


def convert_or_none(value: object, shape: type[Value]) -> Value | None:
    """For a part of a message that has been decoded already."""
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError:
        return None


def first_text(fields: dict[Any, Any], *keys: str) -> str:
    return next((fields[key] for key in keys if isinstance(fields.get(key), str) and fields[key]), "")


def with_valid_text(data: bytes) -> bytes:
    """What is no character becomes U+FFFD.

    JavaScript writes half of an emoji as an escape when it has cut a string there, and a file's name need
    not be UTF-8. A strict decoder refuses both.
    """
    data = data.decode(errors="replace").encode()
    if rb"\ud" not in data and rb"\uD" not in data:
        return data
    # With escaped backslashes spelt another way, every backslash that is left starts an escape.
    return _HALF.sub(rb"\\ufffd", data.replace(rb"\\", rb"\u005c"))

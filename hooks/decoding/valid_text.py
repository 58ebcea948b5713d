"""Makes the text in an agent's JSON valid, so that one broken character does not cost the whole message.

JavaScript writes half of an emoji as an escape when it has cut a string there, and a file's name need not
be UTF-8. A strict decoder refuses both.
"""

import re

_HIGH, _LOW = rb"\\u[dD][89abAB]..", rb"\\u[dD][c-fC-F].."
_HALF = re.compile(rb"%s(?!%s)|%s(?<!%s%s)" % (_HIGH, _LOW, _LOW, _HIGH, _LOW))


def with_valid_text(data: bytes) -> bytes:
    """What is no character becomes U+FFFD."""
    data = data.decode(errors="replace").encode()
    if rb"\ud" not in data and rb"\uD" not in data:
        return data
    # With escaped backslashes spelt another way, every backslash that is left starts an escape.
    return _HALF.sub(rb"\\ufffd", data.replace(rb"\\", rb"\u005c"))

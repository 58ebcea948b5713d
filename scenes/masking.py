"""Text for places that keep it: a title, tmux's messages, a notification, a log.

There is one rule. We find the values that are secret by their name, their place or their shape, and mask
what is literal in them. A substitution is never masked, since it runs. The text may be whole, or one line
with its line ends spelled out, and it may have been cut anywhere.
"""

import re
from functools import cache, partial

MASK = "***"
LONGEST_SEARCHED = 500

_LINE = r"[^\n⏎]"
_SECRET = (
    r"(?:pass(?:word|wd|phrase)?|secret|token|credentials?|cookie|authorization"
    r"|(?:api|access|private|secret|(?<=\w)[_-])key|[_-](?:pwd?|auth|pat|dsn)(?![a-z])|(?-i:\bKEY))"
)
# SECRET_KEY_BASE names a secret, but TOKEN_FILE only says where one is.
_NAME = rf"{_SECRET}(?:[_-](?!file|path|dir|url|name|stdin|env|len|type|check)[a-z0-9_]{{1,30}})?"
_QUOTED = r"""'[^']*+'?|"(?>[^"\\]++|\\.)*+"?|\\"(?>[^"\\]++|\\[^"])*+(?:\\")?"""
_BARE = r"""(?>[^\s'"\\;&|<>()`$]++|\$\([^()]*+\)?|`[^`]*+`?|\$|\\[^"n])++"""
_VALUE = rf"(?P<value>\$?(?>{_QUOTED})++(?:(?![,}}\]]){_BARE})?|{_BARE})"
_OPTIONS = r"[^\n⏎;&|]{0,200}?"

_SECRETS = (
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?P<value>(?>[\w+/=\s⏎:,\\…]++|-(?!-))++)",
    r"://[^\s/:@]{0,100}+:(?P<value>[^\s/'\"]+)(?=@|…)",
    rf"\b(?:bearer|authorization\W{{1,6}}(?:basic|token)) {_VALUE}",
    r"cookie: (?P<value>[^'\"\n⏎]++)",
    rf"{_NAME}(?:\\?['\"])?(?:=| = |(?<=['\"]): ?)(?![=>]){_VALUE}",
    rf"(?:^|['\"{{,]|⏎)[ \t]*+[\w-]{{0,40}}{_NAME}: (?!(?:bearer|basic|token) ){_VALUE}",
    rf"(?<!\S)(?:--?|set |setenv )[\w./:-]{{0,60}}{_NAME} (?!-){_VALUE}",
    rf"\b(?:password|identified by) (?=\\?['\"]){_VALUE}",
    rf"(?<!\S)(?:-u ?|--user[= ])['\"]?[\w.@-]{{0,100}}+:(?!\d{{1,5}}\s){_VALUE}",
    rf"\b(?:mysql\w*+|mariadb[\w-]*+){_OPTIONS} (?-i:-p){_VALUE}",
    rf"\b(?:sshpass|login|mongo\w*+|sqlcmd){_OPTIONS} -p ?{_VALUE}",
    rf"\b(?:(?:redis|valkey)-cli{_OPTIONS} -a|secret set{_OPTIONS} (?:-b|--body))[ =]{_VALUE}",
    rf"\b(?:echo|printf)(?: -n| '?%s'?)? {_VALUE}(?= ?\|{_OPTIONS}(?:-stdin|--with-token|sudo -S|passwd))",
    r"(?<![\w-])(?P<value>(?-i:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|[sr]k[-_](?=[\w-]{16})|AKIA|ASIA"
    r"|AIza|hf_(?=[a-zA-Z]{16})|npm_(?=[a-zA-Z0-9]{16})|pypi-Ag|eyJ)[\w.-]{8,}+)",
    r"(?:hooks\.slack\.com/services|/api/webhooks)/(?P<value>[\w/-]++)",
)

_CONTENT_KEY = r"(?:contents?|(?:new|old|file)_?(?:str|string|text|source|contents?)|patch(?:_?text)?|diff)"
_TO_A_FILE = r"(?:(?<![\d&])>>?\|? ?(?!&|/dev/)|\btee |\bapply_patch\b)"
# Each has the `value` that is written, and says `where`.
_CONTENTS = (
    rf"(?:^|(?<=⏎))(?=(?P<where>{_LINE}*?{_TO_A_FILE}{_LINE}*+)){_LINE}*?(?<!<)<<-? ?(?P<quote>['\"\\]*+)"
    rf"(?P<end>\w++){_LINE}*+(?:\n|⏎ )(?P<value>.*?)(?=(?:\n| ⏎ )[ \t]*+(?P=end)\b|\Z)",
    rf"\b(?:echo|printf) (?:-[ne]+ )?(?P<value>(?>{_QUOTED}|(?!echo |printf )[^\n⏎'\";&|<>])+?)"
    rf" ?(?:\| ?(?:sudo )?)?(?P<where>{_TO_A_FILE}[^\n⏎;&|]*+)",
    rf"\"{_CONTENT_KEY}\": ?(?P<value>\"(?>[^\"\\]++|\\.)*+\"?)",
)
_SECRET_FILE = rf"\.(?:env|netrc|npmrc|pypirc|pem|key)\b|\.envrc|\bid_[a-z]|{_SECRET}"

_SUBSTITUTION = r"[$<]\((?:(?>[^()]++|\((?>[^()]++|\([^()]*+\))*+\))*+\)|.*)|`[^`]*+`?"
_VARIABLE = r"\$\{[^}]*+\}?|(?-i:\$[A-Z_][A-Z0-9_]{2,}+(?![a-z]))|\A\$\w++\Z"


def masked(text: str) -> str:
    """What is written to a file such as `.env` is a secret too."""
    return _masked(text, every_file=False)


def masked_for_storing(text: str) -> str:
    """It also leaves out what is written to any other file."""
    return _masked(text, every_file=True)


def names_a_secret(question: str) -> bool:
    return bool(_compiled(rf"{_SECRET}\b|\bkey\b").search(question))


def lists_a_files_content(detail: str) -> bool:
    """For the detail of a tool that we do not know, which has a line for each argument."""
    return bool(_compiled(rf"^{_CONTENT_KEY}: ").search(detail))


def _masked(text: str, every_file: bool) -> str:
    if every_file or _compiled(_SECRET_FILE).search(text):
        for pattern in _CONTENTS:
            text = _compiled(pattern).sub(partial(_without_content, every_file), text)
    for pattern in _SECRETS:
        text = _compiled(pattern).sub(_without_secret, text)
    return text


def _without_content(every_file: bool, found: re.Match[str]) -> str:
    where = found.groupdict().get("where", found.string)
    # A few bare words, as in `echo done > log`, are more of a command than of a file.
    is_content = every_file and not _compiled(r"[\w -]{1,20}").fullmatch(found["value"])
    if not (is_content or _compiled(_SECRET_FILE).search(where)):
        return found[0]
    is_literal = found.groupdict().get("quote")  # A quoted here-document has no substitutions.
    return _with_value(found, MASK if is_literal else _literals_masked(found["value"]))


def _without_secret(found: re.Match[str]) -> str:
    value, rest = found["value"], ""
    # In `echo "token="; rm x; echo ""` the quote closes a string, and what follows it must stay in sight.
    if value[0] in "'\"" and (
        commands := _compiled(r"(?<=^.)[\s;&|].*|[;&|]+\s.*|\s[;&|<>].*").search(value)
    ):
        value, rest = value[: commands.start()], commands[0]
    return _with_value(found, _literals_masked(value) + rest)


def _with_value(found: re.Match[str], value: str) -> str:
    start, end = (position - found.start() for position in found.span("value"))
    return found[0][:start] + value + found[0][end:]


def _literals_masked(value: str) -> str:
    inside = value.strip("'\"\\")
    before, _, after = value.partition(inside) if inside else (value, "", "")
    pieces = _compiled(f"({_SUBSTITUTION}|{_VARIABLE})").split(inside)
    pieces[::2] = [MASK if piece else "" for piece in pieces[::2]]
    # A substitution may hold a secret of its own. Looking only into short ones bounds the recursion.
    pieces[1::2] = [masked(piece) if len(piece) < LONGEST_SEARCHED else piece for piece in pieces[1::2]]
    return before + "".join(pieces) + after


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.DOTALL | re.MULTILINE)

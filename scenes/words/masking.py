"""Text for places that keep it: a title, tmux's messages, a notification, a log.

There is one rule. We find the values that are secret by their name, their place or their shape, and mask
what is literal in them. A substitution is never masked, since it runs. The text may be whole, or one line
with its line ends spelled out, and it may have been cut anywhere.
"""

import re
from collections.abc import Callable
from functools import cache, partial

MASK = "***"
LONGEST_SEARCHED = 500

_SECRET = (
    r"(?=[pstcak_?&-])"  # Looking at the first letter makes the search several times as fast.
    r"(?:pass(?:word|wd|phrase)?|secret|token|credentials?|cookie|authorization"
    r"|(?:api|access|private|secret|(?<=\w)[_-]|[?&])key|[_-](?:pwd?|auth|pat|dsn)(?![a-z])|(?-i:\bKEY))"
)
# SECRET_KEY_BASE names a secret, but TOKEN_FILE only says where one is.
_NAME = rf"{_SECRET}\d{{0,3}}(?:[_-](?!file|path|dir|url|name|stdin|env|len|type|check)[a-z0-9_]{{1,30}})?"
_QUOTED = r"""'[^']*+'?|"(?>[^"\\]++|\\.)*+"?|\\"(?>[^"\\]++|\\[^"])*+(?:\\")?"""
_BARE = r"""(?>[^\s'"\\;&|<>()`$]++|\$\([^()]*+\)?|`[^`]*+`?|\$|\\[^"n])++"""
_VALUE = rf"(?P<value>\$?(?>{_QUOTED})++(?:(?![,}}\]]){_BARE})?|{_BARE})"
# This stands for a backtick of Markdown. Patterns take it for a space, and no safe text has one.
_TICK = "\x1f"
_SAID = rf"\b(?:\w{{0,40}}{_NAME}|(?:api|access|secret|private) key)[*{_TICK}]{{0,3}}"
_IN_WORD = r"""[^\s'"\\;&|<>()`$*⏎]"""
_IN_COMMAND = r"[^\n⏎;&|]"
_OPTIONS = rf"{_IN_COMMAND}{{0,200}}?"
_READS_A_SECRET = r"(?:-stdin|--with-token|sudo -S|passwd|secrets? (?:set|put|create)|env add)"

_SECRETS = (
    # By its name
    rf"\b(?:bearer|authorization\W{{1,6}}(?:basic|token)) {_VALUE}",
    r"['\"]cookie: (?P<value>[^'\"\n⏎]++)",
    rf"{_NAME}(?:\\?['\"])?(?:=| = |(?<=['\"]): ?|: ?(?=['\"]{{1,5}}\w))(?![=>]){_VALUE}",
    rf"['\"{{,] ?[\w-]{{0,40}}{_NAME}: (?!(?:bearer|basic|token) ){_VALUE}",
    rf"(?:^|⏎)[ \t]*+[\w-]{{0,40}}{_NAME}: (?P<value>(?>[^\n⏎;&|]|[;&|](?![ &|]))++)",
    rf"(?<![^\s:])(?:--?|set |setenv )['\"]?[\w./:-]{{0,60}}{_NAME}['\"]? (?!-){_VALUE}",
    rf"{_NAME}\", ?\"value\": ?{_VALUE}",
    rf"\b(?:password|identified by) (?=\\?['\"]){_VALUE}",
    # In a sentence, where a word follows any name. So this one must be quoted, or have a digit and a letter.
    r"\bpass(?:word|phrase)(?::| is) (?P<value>\"[^\"\n⏎]{1,100}+\"|'[^'\n⏎]{1,100}+')",
    rf"{_SAID}(?::| is)?\*{{0,2}} [*'\"{_TICK}]{{0,3}}(?!-)"
    rf"(?={_IN_WORD}{{0,200}}?\d)(?={_IN_WORD}{{0,200}}?[a-z])(?P<value>{_IN_WORD}{{6,}}(?<![.,:?!]))",
    # By its place
    r"://(?:[^\s/:@]{0,100}+:|(?=[\w-]{20}))(?P<value>[^\s/'\"]+)(?=@|…)",
    rf"(?<!\S)(?:-[a-z]{{0,5}}u ?|--user[= ])['\"]?(?!\d+:|root:root)[\w.@-]{{0,100}}+:(?!//){_VALUE}",
    rf"\b(?:mysql\w*+|mariadb[\w-]*+){_OPTIONS} (?-i:-p){_VALUE}",
    rf"\b(?:sshpass|login|mongo\w*+|sqlcmd|twine){_OPTIONS} -p ?{_VALUE}",
    rf"\b(?:redis|valkey)-cli{_OPTIONS} -a {_VALUE}",
    rf"\b(?:secret set{_OPTIONS} (?:-b|--body)|user-secrets set \S++)[ =]{_VALUE}",
    rf"\b(?:echo|printf)(?: -n| '?%s'?)? {_VALUE}(?= ?\|{_OPTIONS}{_READS_A_SECRET})",
    rf"{_READS_A_SECRET}{_OPTIONS}<<< ?{_VALUE}",
    r"(?:hooks\.slack\.com/services|/api/webhooks)/(?P<value>[\w/-]++)",
    # By its shape
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?P<value>(?>[\w+/=\s⏎:,\\…]++|-(?!-))++)",
    r"(?<![\w-])(?P<value>(?-i:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|[sr]k[-_](?=[\w-]{16})|AKIA|ASIA"
    r"|AIza|hf_(?=[a-zA-Z]{16})|npm_(?=[a-zA-Z0-9]{16})|pypi-Ag|eyJ)[\w.-]{8,}+)",
)

_CONTENT_KEY = r"(?:contents?|(?:new|old|file)_?(?:str|string|text|source|contents?)|patch(?:_?text)?|diff)"
_TO_A_FILE = r"(?<![\d&])>>?\|? ?(?!&|/dev/)|\btee |\b(?:apply_patch|git apply|patch) "
_COPIER = r"\b(?:cat|tee|apply_patch|git apply|patch) "
_ONWARD = rf"{_IN_COMMAND}{{0,200}}+(?:\| ?(?:sudo )?tee {_IN_COMMAND}{{0,200}}+)?"
# Each has the `value` that may be written to a file, and what stands `around` it.
_CONTENTS = (
    rf"(?P<around>{_COPIER}{_OPTIONS}(?<!<)<<-? ?(?P<quote>['\"\\]*+)(?P<end>\w++){_ONWARD})(?!\|[^|])"
    r"[^\n⏎]{0,200}+(?:\n|⏎ )(?P<value>.*?)(?=(?:\n| ⏎ )[ \t]*+(?P=end)\b|\Z)",
    rf"(?=(?P<around>{_COPIER}{_ONWARD})){_COPIER}{_OPTIONS}<<< ?{_VALUE}",
    rf"\b(?:echo|printf) (?:-[ne]+ )?(?P<value>(?>{_QUOTED}|(?!echo |printf | ?2?>)[^\n⏎'\";&|<>])++)"
    rf"(?=(?P<around>{_ONWARD}))",
)
_AS_AN_ARGUMENT = rf"\"(?:{_CONTENT_KEY}|(?P<vague>text|body|data))\": ?(?P<value>\"(?>[^\"\\]++|\\.)*+\"?)"
_GROUP_TO_A_FILE = rf"(?:[;\n⏎] ?\}}|\)) ?(?=>)(?:{_TO_A_FILE})\S*+"
_SECRET_FILE = rf"\.(?:env|netrc|npmrc|pypirc|pem|key)\b|\.envrc|\bid_[a-z]|{_SECRET}"
_CUT = r"… \[cut[^\]]*+\]\Z"

_SUBSTITUTION = r"[$<]\((?:(?>[^()]++|\((?>[^()]++|\([^()]*+\))*+\))*+\)|.*)|`[^`]*+`?|\A\$\{?\w++\}?\Z"
_VARIABLE = r"\$\{[^}]*+\}?|(?-i:\$[A-Z_][A-Z0-9_]{2,}+(?![a-z]))"


def masked(text: str) -> str:
    """What is written to a file such as `.env` is a secret too."""
    return _masked(text, every_file=False)


def masked_prose(text: str, rest: Callable[[], None] = lambda: None) -> str:
    """For a prompt or a result, where backticks mark code, and nothing runs. It rests between searches."""
    return _masked(text.replace("`", _TICK), every_file=False, rest=rest).replace(_TICK, "`")


def masked_for_storing(text: str) -> str:
    """It also leaves out what is written to any other file."""
    return _masked(text, every_file=True)


def warm_up() -> None:
    """Compiles the patterns, which the first press would otherwise wait for."""
    masked_for_storing('echo "a" > .env; TOKEN="$A"; put {"content": "a"}')


def names_a_secret(question: str) -> bool:
    return bool(_search(rf"{_SECRET}\b|\bkey\b", question))


def lists_a_files_content(detail: str) -> bool:
    """For the detail of a tool that we do not know, which has a line for each argument."""
    return bool(_search(rf"^{_CONTENT_KEY}: ", detail))


def _masked(text: str, every_file: bool, rest: Callable[[], None] = lambda: None) -> str:
    for pattern in _CONTENTS:
        rest()
        group = _search(_GROUP_TO_A_FILE, text)
        text = _compiled(pattern).sub(partial(_without_content, every_file, group[0] if group else ""), text)
    if '":' in text and (every_file or _search(rf"(?:path|file)\w*\": ?\"[^\"]*?(?:{_SECRET_FILE})", text)):
        names_a_file = bool(_search(r"(?:path|file)\w*\":", text))
        text = _compiled(_AS_AN_ARGUMENT).sub(partial(_without_argument, names_a_file), text)
    for pattern in _SECRETS:
        rest()
        text = _compiled(pattern).sub(_without_secret, text)
    return text


def _without_content(every_file: bool, group: str, found: re.Match[str]) -> str:
    """`group` is any redirection of several commands together, which may take in this one."""
    value, where = found["value"], found["around"] + group
    if not found["around"] and (cut := _search(_CUT, value)):  # Where it goes has been cut off.
        return _with_value(found, _literals_masked(value[: cut.start()]) + cut[0])
    # A few bare words, as in `echo done > log`, are more of a command than of a file.
    is_content = every_file and not _search(r"\A[\w -]{1,20}\Z", value)
    if not (_search(_TO_A_FILE, where) and (is_content or _search(_SECRET_FILE, where))):
        return found[0]
    is_literal = found.groupdict().get("quote")  # A quoted here-document has no substitutions.
    return _with_value(found, MASK if is_literal else _literals_masked(value))


def _without_argument(names_a_file: bool, found: re.Match[str]) -> str:
    return found[0] if found["vague"] and not names_a_file else _with_value(found, f'"{MASK}"')


def _without_secret(found: re.Match[str]) -> str:
    value, quote = found["value"], found["value"][0]
    before = found.string[: found.start("value")]
    # In `grep "token=" a; rm b; echo ""` the quote closes a string, and what follows it must stay in sight.
    may_close = quote in "'\"" and (before.count(quote) - before.count(f"\\{quote}")) % 2
    end = _search(r"(?<=\A.)[\s;&|),\]]|[;&|]+\s|\s[;&|<>⏎]|\n" if may_close else r"(?!)", value)
    kept = end.start() if end else len(value)
    return _with_value(found, _literals_masked(value[:kept]) + value[kept:])


def _with_value(found: re.Match[str], value: str) -> str:
    start, end = (position - found.start() for position in found.span("value"))
    return found[0][:start] + value + found[0][end:]


def _literals_masked(value: str) -> str:
    """Single quotes may themselves be inside double ones, so even there a command is left in sight."""
    inside = value.strip("'\"\\ ")
    before, _, after = value.partition(inside) if inside else (value, "", "")
    pieces = _compiled(f"({_SUBSTITUTION})" if before == "'" else f"({_SUBSTITUTION}|{_VARIABLE})").split(
        inside
    )
    pieces[::2] = [MASK if piece else "" for piece in pieces[::2]]
    # A substitution may hold a secret of its own. Looking only into short ones bounds the recursion.
    pieces[1::2] = [masked(piece) if len(piece) < LONGEST_SEARCHED else piece for piece in pieces[1::2]]
    return before + "".join(pieces) + after


def _search(pattern: str, text: str) -> re.Match[str] | None:
    return _compiled(pattern).search(text)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.DOTALL | re.MULTILINE)

"""What a command may run.

No list of wrappers is ever complete, so the rule is the other way round. A program may run any of its
arguments, and its input, unless it is listed here. A program that is missing costs a needless hold at worst.
"""

import re
from typing import NamedTuple

from scenes.hold.command import base_name


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SHELLS = _names("sh bash zsh dash ksh fish")

# These hand their arguments to a shell, so no name that follows them, of a host or a user, makes text safe.
_SHELL_CALLERS = _names("eval ssh su runuser watch")

# What follows these is text even behind a wrapper, as in `xargs grep sudo`. They must be unlikely names for a
# host, a user or a container, or `ssh test rm -r x` would be missed.
_ALWAYS_TEXT = _names("echo printf grep egrep fgrep rg which whereis pgrep")

# These take text, when they come first.
_TEXT = _ALWAYS_TEXT | _names(
    """: true false test for case select read cd pushd type man help info unset
    cat tac tee head tail less more wc sort uniq cut tr nl paste column diff cmp comm patch apply_patch
    sed awk gawk jq yq ag ack base64 xxd od strings md5sum sha256sum pbcopy xclip
    ls tree stat file du df cp mv rm rmdir ln mkdir touch chmod chown basename dirname realpath readlink
    tar zip unzip gzip curl wget ps pkill killall journalctl apt apt-get apt-cache dpkg dnf yum apk brew
    pip pip3 pytest jest vitest ruff mypy eslint prettier tsc code vim nano"""
)

# These take code in a language of their own, which only `w/` looks into.
_INTERPRETERS = _names("python python3 node deno ruby perl php psql mysql mariadb sqlite3 duckdb mongosh")

# These take text up to one of the words given, when they come first.
_TEXT_UNTIL = {"git": _names("foreach bisect rebase filter-branch difftool"), "gh": _names("ssh")}

# These take text, when they come first and the next word is one of those given.
_PACKAGE_VERBS = _names("install i add uninstall remove")
_TEXT_AFTER = {"command": _names("-v -V")} | dict.fromkeys(("npm", "pnpm", "yarn", "bun"), _PACKAGE_VERBS)

# These are given no shell script before one of the words that run something.
_RUNNERS = _names("find docker podman kubectl")
_FIND_ACTIONS = _names("-exec -execdir -ok -okdir")
_RUN_ACTIONS = _FIND_ACTIONS | _names("run exec debug")

_ASSIGNMENT = re.compile(r"\w++\+?=")
_OPTION_OR_VARIABLE = re.compile(r"[\w-]++\+?=|-[a-zA-Z](?=\S)")
_SCRIPT = re.compile(r"[\s|;&`(]")
_FIRST_WORD_OF_A_SENTENCE = re.compile(r"[A-Z][a-z]*+[,:]?")


class Reach(NamedTuple):
    start: int  # the position of the program proper, after any assignments
    programs: list[tuple[int, str]]  # the position and name of each word that may be run as a program
    scripts: list[str]  # the arguments that may be run as shell scripts
    runs_input: bool  # as a shell script
    interprets_input: bool  # in another language


def reach_of(words: list[str]) -> Reach:
    start = 0
    while start < len(words) and _ASSIGNMENT.match(words[start]):
        start += 1
    programs: list[tuple[int, str]] = []
    scripts: list[str] = []
    is_text = calls_shell = is_interpreter = False
    text_ends_at: frozenset[str] = frozenset()
    takes_scripts = True
    for position, word in enumerate(words):
        if is_text:
            is_text = word not in text_ends_at
            continue
        follows_dash_c = position > 1 and words[position - 1] in ("-c", "-lc")
        if takes_scripts and follows_dash_c and base_name(words[position - 2]) in _SHELLS:
            scripts.append(word)
        elif takes_scripts and _SCRIPT.search(word):
            prefix = _OPTION_OR_VARIABLE.match(word)
            scripts.append(word[prefix.end() :] if prefix else word)
        name = base_name(word)
        programs.append((position, name))
        if position < start:
            continue
        if position == start and _starts_text(words, position):
            is_text, text_ends_at = True, _TEXT_UNTIL.get(name, frozenset())
        elif position == start and name in _RUNNERS:
            takes_scripts = False
        elif name in _ALWAYS_TEXT:
            is_text, text_ends_at = True, _FIND_ACTIONS
            if calls_shell:  # It reads the words again, so `ssh host echo 'a; b'` runs b.
                scripts.append(" ".join(words[position:]))
                calls_shell = False  # That script holds all the rest.
        elif name in _SHELL_CALLERS:
            takes_scripts = calls_shell = True
        elif name in _SHELLS or word in _RUN_ACTIONS:
            takes_scripts = True
        elif (name in _INTERPRETERS or name in _TEXT) and not calls_shell and _is_run(words, position):
            takes_scripts, is_interpreter = False, name in _INTERPRETERS
    runs_input = start < len(words) and takes_scripts and not is_text
    return Reach(start, programs, scripts, runs_input, interprets_input=is_interpreter)


def _starts_text(words: list[str], position: int) -> bool:
    name = base_name(words[position])
    if name in _TEXT_AFTER:
        return not _TEXT_AFTER[name].isdisjoint(words[position + 1 : position + 2])
    return name in _TEXT or name in _TEXT_UNTIL or bool(_FIRST_WORD_OF_A_SENTENCE.fullmatch(words[position]))


def _is_run(words: list[str], position: int) -> bool:
    """Tells `uv run python -c CODE` from `tool node SCRIPT` and `tool -u node -x SCRIPT`."""
    if position and words[position - 1].startswith("-") and words[position - 1] != "--":
        return False  # It may be that option's value.
    if position + 1 == len(words):
        return True
    following = words[position + 1]
    return following.startswith("-") and following != "--"

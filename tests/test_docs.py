"""The manual's links lead somewhere, and its commands, settings and messages are the product's own."""

import re
import shlex
import tomllib
from functools import cache
from itertools import takewhile
from operator import attrgetter

import msgspec
import pytest
from markdown_it import MarkdownIt
from typer.main import get_command

from cuelight.cli import app
from cuelight.settings import Settings
from hooks.registry import KINDS
from tests.rig.desk import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
CUELIGHT = get_command(app)
# After these, the rest of a line is no longer Cuelight's.
ENDINGS = {"--", "|", "&", "&&", ";", ")", ">"}
# A launcher passes on any option that it does not know, so a misspelt one would look like the agent's.
AGENTS_OWN_OPTIONS = {
    *("--bg", "--name", "--permission-mode", "--plugin-dir", "--settings"),  # Claude Code
    *("--ephemeral", "--last"),  # Codex
    *("--auto", "--mini", "--port", "--pure", "--standalone"),  # OpenCode
}

name_of = attrgetter("name")
every_page = pytest.mark.parametrize("page", PAGES, ids=name_of)


@cache
def blocks(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def tokens(page, *types):
    every = (token for block in blocks(page) for token in [block, *(block.children or [])])
    return [token for token in every if token.type in types]


def anchors(page):
    """As GitHub makes them from the headings."""
    found = blocks(page)
    headings = [found[at + 1].content for at, block in enumerate(found) if block.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each one within the project, as a path and an anchor."""
    for token in tokens(page, "link_open", "image"):
        address = token.attrGet("href") or token.attrGet("src")
        if "://" not in address:
            path, _, anchor = address.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def code_lines(page):
    code = [token.content for token in tokens(page, "code_inline", "fence")]
    return [line for text in code for line in text.replace("\\\n", " ").splitlines()]


def commands_in(line):
    """The words that follow each `cuelight` that is run as a command."""
    for found in re.finditer(r"""(?:^|(?<=[ ('`]))(?<!uninstall )cuelight +(?=[a-z-])""", line):
        rest = line[found.end() :]
        if line[: found.start()].endswith(("'", "`", "#(")):  # it is quoted within something else
            rest = re.split(r"['`)]", rest)[0]
        lexer = shlex.shlex(rest, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        if words := list(takewhile(lambda word: word not in ENDINGS, lexer)):
            yield words


def options_of(command):
    return {name for each in command.params for name in each.opts + each.secondary_opts} | {"--help"}


def takes(command, word):
    """Only the commands that name an agent have a fixed choice of arguments."""
    return command.name not in ("install", "uninstall", "hooks") or word in command.params[0].type.choices


def mistakes_in(words):
    command, known = CUELIGHT, options_of(CUELIGHT)
    for word in words:
        if word.startswith("-") and word != "-":
            if word not in known:
                yield word
        elif hasattr(command, "commands"):
            if word not in command.commands:
                yield word
                return
            command = command.commands[word]
            known = options_of(command) | (AGENTS_OWN_OPTIONS if word in KINDS else set())
        elif re.fullmatch("[a-z]+", word) and not takes(command, word):
            yield word


@every_page
def test_links_and_images_lead_somewhere(page):
    broken = [
        (path.name, anchor)
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page_and_every_picture_is_shown():
    assert set(PAGES[1:]) <= {path for path, _ in links(ROOT / "README.md")}
    pictures = {*ROOT.glob("docs/*.png"), *ROOT.glob("docs/*.gif")}
    assert pictures <= {path for page in PAGES for path, _ in links(page)}


def test_the_manual_is_short():
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    assert sum(len(page.read_text().split()) for page in pages) <= 16_000


@every_page
def test_commands_and_their_flags_exist(page):
    commands = [words for line in code_lines(page) for words in commands_in(line)]
    assert [words for words in commands if list(mistakes_in(words))] == []


# The flags in the measurements are those of the benchmarks.
@pytest.mark.parametrize("page", [page for page in PAGES if page.stem != "measurements"], ids=name_of)
def test_flags_that_stand_alone_exist(page):
    known = AGENTS_OWN_OPTIONS.union(*map(options_of, CUELIGHT.commands.values()))
    known.add("--force")  # the example of a flag in a hold pattern
    flags = {found[0] for line in code_lines(page) if (found := re.match("--[a-z-]+", line))}
    assert flags - known == set()


@pytest.mark.parametrize(
    ("line", "mistakes"),
    [
        ("cuelight stauts", ["stauts"]),
        ("cuelight ports --json | cuelight profile mach -  # --no-flag", ["mach"]),
        ("alias claude='cuelight claude --lable x'", ["--lable"]),
        ('place=$(cuelight ask --options a -- "--text")', ["--options"]),
        ("set -g status-right '#(cuelight status --tmx) %H:%M'", ["--tmx"]),
        ("cuelight install cluade --dry-run", ["cluade"]),
    ],
)
def test_a_wrong_command_would_be_noticed(line, mistakes):
    assert [word for words in commands_in(line) for word in mistakes_in(words)] == mistakes


@every_page
def test_commands_can_be_pasted_into_zsh(page):
    """A Mac's shell takes a typed `#` for an argument, so a comment would be passed to the command."""
    scripts = [token.content for token in tokens(page, "fence") if token.info == "sh"]
    assert [script for script in scripts if re.search(r"(^|\s)#", script)] == []


def test_every_command_is_mentioned():
    mentioned = {words[0] for page in PAGES for line in code_lines(page) for words in commands_in(line)}
    shown = {name for name, command in CUELIGHT.commands.items() if not command.hidden}
    assert shown - mentioned == {"notify"}  # which only Codex runs, so it is shown as a TOML list


@every_page
def test_make_targets_and_source_files_exist(page):
    targets = re.findall(r"^([\w.-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    lines = code_lines(page)
    named = [found[1] for line in lines if (found := re.match(r"make ([a-z][\w.-]*)", line))]
    paths = [line for line in lines if re.fullmatch(r"(cuelight|hooks|scenes|surface|tests)/[a-z_/.]+", line)]
    assert [name for name in named if name not in targets] == []
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_list_of_settings_has_every_default():
    section = (ROOT / "docs/settings.md").read_text().partition("## All settings")[2]
    listed = tomllib.loads(section.split("```")[1].removeprefix("toml"))
    defaults = msgspec.json.decode(msgspec.json.encode(Settings()))
    del defaults["hold"]  # the built-in patterns have a section of their own
    assert listed == defaults


def test_troubleshooting_quotes_the_products_own_messages():
    folders = "cuelight", "hooks", "scenes", "surface"
    files = [
        path for folder in folders for path in (ROOT / folder).rglob("*") if path.suffix in (".py", ".js")
    ]
    source = "".join(path.read_text() for path in files)
    page = (ROOT / "docs/troubleshooting.md").read_text()
    tables = "".join(re.findall(r"^\| Message \|.*?\n(?!\|)", page, re.MULTILINE | re.DOTALL))
    messages = [text for row in tables.splitlines() for text in re.findall("`(.*?)`", row.split("|")[1])]
    assert messages
    assert [text for text in messages if not all(part in source for part in text.split("…"))] == []

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenes.events import Joined, Leased, Said
from scenes.messages import Checkout, Describe, End, Title
from scenes.names import shortened
from scenes.words.commands import own_words
from tests.test_scenes.table import Table, agent

SHOP = Describe("shop", "/src/shop", is_automatic=True)


def names(table):
    return [row.shown_name for row in table.board.rows]


def board_of(*rows):
    table = Table()
    for position, news in enumerate(rows):
        for each in news:
            table.say(str(position), each)
    return table


@pytest.mark.parametrize(
    ("rows", "wanted"),
    [
        ([[SHOP, Checkout("shop", "main")]], ["shop"]),
        (
            [[SHOP, Checkout("shop", "main")], [SHOP, Checkout("shop", "cart")]],
            ["shop · main", "shop · cart"],
        ),
        (
            [[SHOP, Checkout("shop", "main")], [SHOP, Checkout("shop", "worktree-cart", "cart")]],
            ["shop · main", "shop · cart"],
        ),
        (
            [
                [SHOP],
                [Describe("shop", "/src/shop", True, "login admin s3cret")],
                [Describe("shop", "/src/shop", True, "make")],
            ],
            ["shop", "shop · login", "shop · make"],
        ),
        (
            [[Describe(cwd=f"/src/shop/{part}"), Checkout("shop", "main")] for part in ("api", "web")],
            ["shop · api", "shop · web"],
        ),
        *(
            (
                [[SHOP, Checkout("shop", branch, folder)] for branch in branches],
                [f"shop · {branch}" for branch in branches],
            )
            for folder in ("shop", "app", "cart")
            for branches in (("cart", "checkout"), ("cart-a", "cart-b"), ("shop-fix", "main"))
            if folder != "cart" or "cart-a" in branches
        ),
        ([[SHOP, Checkout("shop", "", "one")], [SHOP, Checkout("shop", "", "shop")]], ["shop · one", "shop"]),
        ([[SHOP], [SHOP], [SHOP, Title("Fix login")]], ["shop · 1", "shop · 2", "Fix login"]),
        ([[Describe("api", "/src/shop"), Title("Fix login")]], ["api"]),
        ([[SHOP], [Describe("shop", "/elsewhere")]], ["shop · 1", "shop"]),
        (
            [[Describe("api")], [Describe("api")], [Describe("api · 2")]],
            ["api · 1", "api · 2", "api · 2 · 3"],
        ),
        ([[Describe(cwd="/src/shop"), Describe(cwd="/tmp")]], ["shop"]),
        ([[SHOP, Title(""), Title("Made up", is_assumed=True)]], ["shop"]),
        ([[SHOP, Title("a\x1b[2Jb")]], ["a\\x1b[2Jb"]),
    ],
)
def test_a_name(rows, wanted):
    assert names(board_of(*rows)) == wanted


def test_a_row_is_plain_again_once_its_twin_has_gone_and_surfaces_hear_of_it():
    table = board_of([SHOP], [SHOP])
    table.board.take_changed()
    table.say("1", End())
    assert [row.shown_name for row in table.board.take_changed()] == ["shop"]


def test_a_title_goes_with_its_conversation():
    table = Table()
    table.apply(Leased(agent("lease")))
    table.say("lease", SHOP)
    table.apply(Joined(agent("first"), agent("lease")))
    table.say("first", Title("Fix login"))
    assert names(table) == ["Fix login"]
    table.apply(Joined(agent("second"), agent("lease")))
    table.say("first", Title("Too late"))
    assert names(table) == ["shop"]


WORDS = st.sampled_from(["", "a", "a · 1", "a · 2", "a@b", "1"])
NEWS = st.one_of(
    st.builds(Describe, WORDS, WORDS, st.booleans(), WORDS),
    st.builds(Title, WORDS),
    st.builds(Checkout, WORDS, WORDS, WORDS),
    st.just(End()),
)


@given(st.lists(st.tuples(st.sampled_from("abcde"), st.sampled_from(["", "b"]), NEWS), max_size=40))
def test_no_two_rows_ever_share_a_name(events):
    table = Table()
    for session, host, news in events:
        table.apply(Said(agent(session)._replace(host=host), news))
        assert all(names(table)) and len(set(names(table))) == len(names(table))


@pytest.mark.parametrize(
    ("command", "wanted"),
    [
        ("/bin/bash -lc 'git clean -fdx'", "git clean -fdx"),
        ("/usr/bin/zsh -c ls", "ls"),
        ("""/bin/bash -lc "echo 'a'"' $HOME'""", "echo 'a' $HOME"),
        ("./bash -lc 'ls'", None),
        ("bash -lc 'ls #';reboot", None),
        ("bash -lc 'ls' more", None),
        ('bash -lc "ls #$(reboot)"', None),
        ("bash -lc ''", None),
    ],
)
def test_only_a_plain_wrapper_is_taken_off(command, wanted):
    assert own_words(command) == (wanted or command)


@pytest.mark.parametrize(
    ("names", "short"),
    [
        ("feat/cart,feat/perf", "cart,perf"),
        ("shop · feat/cart,shop · main", "cart,main"),
        ("feat/cart,bugs/cart", "feat,bugs"),
        ("feat/cart-totals,feat/cart-tax", "totals,tax"),
        ("nightly-build,feat/checkout", "night…,check…"),
        ("payments1,payments2", "paym…1,paym…2"),
        ("cart,feat/cart", "cart,feat"),
    ],
)
def test_short_names_keep_the_words_that_tell_them_apart(names, short):
    assert [shortened(name, 6, names.split(",")) for name in names.split(",")] == short.split(",")

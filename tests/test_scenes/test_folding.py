"""A tap grants what the summary shows, so only text that nothing runs may be folded out of it."""

import shlex
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scenes.hold import DEFAULT_PATTERNS
from scenes.model import Request
from scenes.words.folding import folded
from scenes.words.presenting import presentable

PROSE = "Fix the rounding of totals in the cart, which was a cent out. " * 9 + "The end"
MESSAGE = f'Fix the cart\n\nIt\'s "done" (at last); see `total` and $5.\n{PROSE}'


def shown(command):
    return presentable(Request("1", command, "Bash", command, command), DEFAULT_PATTERNS)


def wrapped(command):
    return f"/bin/bash -lc {shlex.quote(command)}"


@pytest.mark.parametrize("wrap", [str, wrapped])
@pytest.mark.parametrize(
    ("command", "end"),
    [
        (f"echo '{'x' * 520}' > msg.txt && rm notes.txt", "' > msg.txt && rm notes.txt"),
        (f"git commit -m '{PROSE}'", "The end'"),
        (f'git add . && git commit -am "{PROSE}" && git push && npm test', '" && git push && npm test'),
        (f'git -C shop commit --message="Say \\"so\\". {PROSE}" 2>&1 | tail -3', "| tail -3"),
        (f"git commit -m \"$(cat <<'EOF'\n{MESSAGE}\nEOF\n)\" && git status", ')" && git status'),
        (f"gh pr create --title Fix --body \"$(cat <<'EOF'\n{MESSAGE}\nEOF\n)\" --draft", "--draft"),
        (f"git commit -F - <<'EOF'\n{MESSAGE}\nEOF", "EOF"),
        (f"cat > msg.txt <<EOF\n{PROSE}\nEOF\ngit commit -F msg.txt", "git commit -F msg.txt"),
        (f"git push origin $(git branch --show-current) && gh -R a/b pr create -b '{PROSE}'", "end'"),
        (f"source .venv/bin/activate && git --no-pager commit -m '{PROSE}' && git status | sort", "| sort"),
        (f"GIT_AUTHOR_NAME=a git -c user.name=a commit -m '{PROSE}' && git log --oneline | head", "| head"),
        ("git commit" + f" -m '{PROSE[:85]}'" * 7 + " && git push", "git push"),
        (f"mkdir -p src && cat > src/app.py <<'EOF'\n{MESSAGE}\nEOF", "EOF"),
        (f"printf '%s' '{PROSE}' | tee notes.md", "| tee notes.md"),
        (f"git commit -m '{PROSE}' && sed -i 's/{'a' * 150}/b/' c", f"'s/{'a' * 150}/b/' c"),
        (f'git commit -m "{PROSE} $HOME {PROSE}"', 'The end"'),
    ],
    ids=lambda text: text[:24],
)
def test_a_long_message_is_folded_and_stays_a_tap(command, end, wrap):
    request = shown(wrap(command))
    assert not request.hold and request.summary == request.brief
    assert " characters folded]" in request.summary and request.summary.endswith(end)
    assert ("$HOME" in request.summary) == ("$HOME" in command)


@pytest.mark.parametrize("wrap", [str, wrapped])
@pytest.mark.parametrize(
    "command",
    [
        "python -c 'TEXT'",
        "psql -c 'TEXT'",
        "sed 'TEXT' file",
        "rm 'TEXT'",
        "echo x > 'TEXT'",
        "echo TEXT",
        "echo 'TEXT' | sh",
        "echo 'TEXT' | cat | xargs rm",
        "echo 'TEXT' > >(sh)",
        "echo 'TEXT' > run && sh run",
        "echo 'TEXT' > Makefile; make",
        "echo 'TEXT' | tee a.py && pytest",
        "echo 'TEXT' > list; rm $(cat list)",
        "echo 'TEXT' >> ~/.bashrc",
        "cd .git/hooks && echo 'TEXT' > pre-commit && git commit",
        "echo 'TEXT' > scripts/pre-commit; git commit -m Hook",
        "echo 'TEXT' > lint.py; git commit -m Lint",
        "echo 'TEXT' > ~/bin/ls; ls",
        "echo 'TEXT' > ~/Library/LaunchAgents/a.plist",
        "echo 'TEXT' >/dev/null; sh -c \"$_\"",
        'echo "${x:=TEXT}"; sh -c "$x"',
        "git commit -m 'TEXT' && sh .git/COMMIT_EDITMSG",
        "git commit -m 'TEXT' && git log -1 --format=%B > a.txt; sh a.txt",
        "git commit -m 'TEXT' | sh",
        "rm $(echo 'TEXT')",
        "$(echo 'TEXT')",
        "x=$(echo 'TEXT'); $x",
        "printf -v x 'TEXT'; $x",
        "say() { echo 'TEXT'; }; say | sh",
        "exec > run; echo 'TEXT'; sh run",
        "./echo 'TEXT'",
        "python - <<'E'\nTEXT\nE",
        "ssh host <<'E'\nTEXT\nE",
        "git apply <<'E'\nTEXT\nE",
        "git -c 'TEXT' commit",
        "git commit -m x 'TEXT'",
        "git commit -m x -- -m 'TEXT'",
        "git rebase -m 'TEXT'",
        "git commit -m 'TEXT' && git log -1 --format=%B | sh",
        "git commit -m \"$(python -c 'TEXT')\"",
        "echo hi # it's\ntouch TEXT # it's",
        "echo \"it's $(touch TEXT) it's\"",
        "echo 'TEXT' fi )",
    ],
)
def test_what_may_run_is_never_folded_and_needs_a_hold(command, wrap):
    request = shown(wrap(command.replace("TEXT", PROSE)))
    assert request.hold and request.summary.startswith("Too long for one line: ")
    assert "folded" not in request.summary


def test_it_says_how_much_it_folded():
    assert folded(f"echo '{'x' * 1520}'") == f"echo '{'x' * 50}…[1,470 characters folded]…'"


def test_what_fits_keeps_its_exact_form_beside_the_brief():
    command = f"echo '{'x' * 300}' && rm notes.txt"
    request = shown(command)
    assert request.summary == command and len(request.brief) < 110 and request.brief.endswith("rm notes.txt")


PIECES = ["'", '"', "\\", "\n", " # ", "; ", "; echo ", "$(", ")", "`", " <<E\n", " <<'E'\n", "\nE\n"]


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*PIECES, " text" * 15, " text" * 15, " ran ", "; ran; "]), max_size=14),
    st.data(),
)
def test_a_real_shell_runs_nothing_that_was_folded(pieces, data):
    quote = data.draw(st.sampled_from(["'", '"']))
    filler = " text" * 15
    script = f"echo {quote}{filler}{''.join(pieces)}{filler}{quote}"
    if (short := folded(script)) != script:
        runs = [
            subprocess.run(
                ["bash", "-c", f"ran() {{ echo RAN >&2; }}\n{each}"], capture_output=True, text=True
            )
            for each in (script, short)
        ]
        assert runs[0].stderr.count("RAN\n") == runs[1].stderr.count("RAN\n")

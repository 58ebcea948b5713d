"""A launcher beside the plain program: it changes only what is listed here, whatever fails on our side."""

import json
import os
import re
import shlex
import signal
import socket
import sys
from random import Random
from subprocess import DEVNULL

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuelight.running import command_named
from hooks.processes import is_stopped
from hooks.registry import KINDS
from tests.rig.commands import run_here
from tests.rig.desk import ROOT, Desk
from tests.rig.system import needs_linux
from tests.rig.tmux import Terminal
from tests.rig.waiting import PATIENCE, until

# What we add on purpose, as docs/reference.md lists it. The arguments come before the user's.
OUR_VARIABLES = {"CUELIGHT_LEASE", "CUELIGHT_SOCKET", "CUELIGHT_PIPE", "CUELIGHT_TRAIL"}
ADDED_VARIABLES = {
    "opencode": {
        "OPENCODE_CONFIG_CONTENT",
        "OPENCODE_TUI_CONFIG",
        "OPENCODE_CLI_CONFIG_CONTENT",
        "CUELIGHT_RESTORE",
    },
    "copilot": {"COPILOT_CLI_ENABLED_FEATURE_FLAGS"},
}
ADDED_ARGUMENT = {"claude": "--plugin-dir=.*", "copilot": "--plugin-dir=.*", "codex": r"-c|hooks\..*"}

WORDS = [
    "",
    " ",
    "-",
    "--",
    "-p",
    "--model=x",
    "- tidy",
    "two\nlines",
    "é",
    "\udcff",
    "$HOME",
    "*",
    "'",
    "mcp",
]
VARIABLES = [
    *({}, {"LANG": "C"}, {"LANG": "C", "LC_CTYPE": "POSIX"}, {"LC_ALL": "C"}, {"LC_CTYPE": "C.UTF-8"}),
    *({"LANG": "xx_XX.UTF-8", "LC_CTYPE": ""}, {"EMPTY": "", "a.b": "=\n", "BYTES": "\udcff"}),
]
REDIRECTIONS = ["<&-", ">&-", "2>&-", "</dev/zero", "7<.", ">>~/out"]
SIGNALS = [signal.Signals[f"SIG{name}"] for name in ("HUP", "INT", "QUIT", "TERM", "USR1", "ALRM", "CHLD")]
DEATHS = [*SIGNALS[:-1], signal.SIGKILL, signal.SIGSEGV, signal.SIGPIPE, signal.SIGABRT, 40]
# Each is shell text that makes NAME start a COMMAND. ~/first comes first on PATH.
WAYS = {
    "alias": "shopt -s expand_aliases; alias NAME='COMMAND'",
    "function": 'NAME() { COMMAND "$@"; }',
    "script": """printf '#!/bin/bash\\nexec COMMAND "$@"\\n' >~/first/NAME; chmod +x ~/first/NAME""",
    "link": 'set -- COMMAND; ln -s "$(command -v $1)" ~/first/NAME',
}
SEEDS = range(int(os.environ.get("DROP_IN_CASES", 24)))


def parsed(command, *words):
    line = command_named(command).parse(list(words))
    return {option.name: value for option, value in line.given.items()}, line.arguments


@pytest.fixture(autouse=True)
def no_socket_variable(monkeypatch):
    monkeypatch.delenv("CUELIGHT_SOCKET", raising=False)


@pytest.mark.parametrize(
    ("line", "ours", "theirs"),
    [
        ("codex --resume", {}, "--resume"),
        ("codex --label x --hooks -c --label y", {"--label": "x", "--hooks": True}, "-c --label y"),
        ("claude --hooks --label x", {}, "--hooks --label x"),
        ("codex --label=x resume --last", {"--label": "x"}, "resume --last"),
        ("codex --label -- -p", {"--label": "--"}, "-p"),
        ("codex -- --label x", {}, "--label x"),
        ("codex -- -- x", {}, "-- x"),
        ("codex --label x -- resume --last", {"--label": "x"}, "resume --last"),
        ("codex -p -- --hooks", {}, "-p -- --hooks"),
        ("codex mcp add name -- npx -y", {}, "mcp add name -- npx -y"),
        ("codex prompt --label x", {"--label": "x"}, "prompt"),
        ("codex run -- --auto", {}, "run -- --auto"),
        ("codex run --label x -- --auto", {"--label": "x"}, "run -- --auto"),
        ("codex run --", {}, "run --"),
        ("codex --mcp --no-mcp --approval-timeout=5", {"--mcp": False, "--approval-timeout": 5}, ""),
        ("codex --mcp=1", {}, "--mcp=1"),
        ("codex-exec - --progress -- --ephemeral", {"--progress": True}, "- --ephemeral"),
        ("run --label x make --label y -- z", {"--label": "x"}, "make --label y -- z"),
        ("run -- make --help", {}, "make --help"),
    ],
)
def test_where_our_options_end(line, ours, theirs):
    assert parsed(*line.split()) == (ours, theirs.split())


@pytest.mark.parametrize("prompt", ["- fix the tests\n- commit", "--force is risky", "---", "-> next"])
def test_a_prompt_that_starts_with_a_dash_keeps_its_protection(prompt):
    assert parsed("codex", "exec", "--", prompt) == ({}, ["exec", "--", prompt])
    assert parsed("claude", "--", prompt) == ({}, ["--", prompt])
    assert parsed("claude", "--mcp", "--", prompt) == ({"--mcp": True}, ["--", prompt])
    assert parsed("claude", "--", "--name=a b", prompt) == ({}, ["--name=a b", prompt])


@given(st.sampled_from(KINDS), st.lists(st.sampled_from(WORDS) | st.text("-=a \n")))
def test_no_word_is_lost_but_a_first_separator(kind, words):
    assert parsed(kind, *words)[1] in ([words, words[1:]] if words[:1] == ["--"] else [words])


def test_the_socket_option_wins_over_its_variable(monkeypatch):
    monkeypatch.setenv("CUELIGHT_SOCKET", "/variable")
    assert parsed("claude")[0] == {"--socket": "/variable"}
    assert parsed("claude", "--socket", "/option")[0] == {"--socket": "/option"}


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("claude --approval-timeout 0", "from 1 to 86400"),
        ("claude --approval-timeout 86401", "from 1 to 86400"),
        ("claude --approval-timeout soon", "a whole number"),
        ("claude --label", "--label needs a value"),
        ("codex-exec", "give the prompt"),
        ("codex-exec task --ephemeral", "no option --ephemeral"),
        ("run --", "give the program"),
        ("run --mcp make", "no option --mcp"),
        ("claude-exec task", "No such command"),
    ],
)
def test_a_mistake_is_named_and_exits_2(desk, line, reason):
    done = run_here(desk, *line.split())
    assert (done.returncode, reason in done.stderr) == (2, True)


@pytest.mark.parametrize("command", ["claude", "codex-exec", "run"])
def test_help_needs_no_agent(desk, command):
    done = run_here(desk, command, "--help")
    assert (done.returncode, "--label" in done.stdout, done.stderr) == (0, True, "")


def test_a_refused_launcher_says_why_once_and_does_not_insist(desk):
    desk.socket.parent.mkdir(mode=0o700)
    with socket.create_server(str(desk.socket), family=socket.AF_UNIX) as listener:
        listener.settimeout(PATIENCE)
        launcher, kinds = desk.spawn("cuelight", "run", "--", "sleep", "2"), []
        while "lease" not in kinds:
            with listener.accept()[0] as link, link.makefile("rb") as lines:
                if hello := lines.readline():
                    kinds.append(json.loads(hello)["type"])
                    link.sendall(b'{"type":"error","message":"no room"}\n')
        assert launcher.communicate() == ("", "cuelight: running without the pad: no room\n")
        listener.settimeout(0)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.fixture(scope="module")
def shared_desk():
    needs_linux("/proc, where a stand-in reads how it was started")
    with Desk() as desk:
        desk.env["SHELL"] = "/bin/bash"
        desk.daemon()
        yield desk


def add_stand_in(desk, name, has_shebang=True):
    source = ROOT / "tests/rig/stand_in.py"
    script = f"#!{sys.executable} -IS\n{source.read_text()}"
    (desk.bin / name).write_text(script if has_shebang else f'exec {sys.executable} -IS {source} "$@"')
    (desk.bin / name).chmod(0o755)


def facts_of(desk, *command, **options):
    (desk.home / "facts").unlink(missing_ok=True)
    process = desk.spawn(*command, **{"stdin": DEVNULL, "stdout": DEVNULL, "stderr": DEVNULL} | options)
    return {"status": process.wait(PATIENCE)} | json.loads((desk.home / "facts").read_text())


def assert_alike(kind, plain, launched):
    added = launched["arguments"][: len(launched["arguments"]) - len(plain["arguments"])]
    assert [word for word in added if not re.fullmatch(ADDED_ARGUMENT.get(kind, "(?!)"), word)] == []
    launched["arguments"] = launched["arguments"][len(added) :]
    for facts in plain, launched:
        for name in *OUR_VARIABLES, *ADDED_VARIABLES.get(kind, ()), "_", "SHLVL":  # The shell sets these two.
            facts["environment"].pop(name, None)
    assert launched == plain


@pytest.mark.parametrize("seed", SEEDS)
def test_a_launcher_starts_and_ends_as_the_plain_program_does(shared_desk, seed):
    desk, random = shared_desk, Random(seed)
    turn, kind = seed // 6, [*KINDS, "run"][seed % 6]
    name, launcher = ("tool", "cuelight run -- tool") if kind == "run" else (kind, f"cuelight {kind}")
    ways = list(WAYS.values())[: 2 if kind == "run" else None]
    way = ways[turn % len(ways)].replace("NAME", name)
    add_stand_in(desk, name, has_shebang := random.random() < 0.75)
    words = random.choices(WORDS, k=random.randrange(5))
    words = ["--", "- tidy", *words] if words[:1] == ["--"] else words
    signals = SIGNALS if has_shebang else SIGNALS[:-1]  # Bash forgets about SIGCHLD in a script that it runs.
    ignored, blocked = (random.sample(signals, random.randrange(3)) for _ in range(2))
    ending = random.choice([0, 1, 2, 127, 130, 255, *(-number for number in DEATHS)])
    variables = random.choice(VARIABLES) | {
        "ENDING": str(ending),
        "PATH": f"{desk.home}/first:{desk.env['PATH']}",
    }
    setting = (
        f"rm -rf ~/first; mkdir -p ~/first 'a b'; cd 'a b'; umask 0{random.choice([22, 77])}; ulimit -n 300"
    )
    setting += random.choice(["", "", '; rmdir "$PWD"'])
    call = " ".join([name, *map(shlex.quote, words), *random.sample(REDIRECTIONS, random.randrange(3))])

    def inherit():
        for number in ignored:
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, blocked)

    plain, launched = (
        facts_of(desk, "bash", "-c", f"{setting}\n{each}\n{call}; exit", env=variables, preexec_fn=inherit)
        for each in (way.replace("COMMAND", command) for command in (f"{desk.bin}/{name}", launcher))
    )
    assert_alike(kind, plain, launched)


@pytest.mark.parametrize("ending", [3, -signal.SIGQUIT, -signal.SIGKILL, -signal.SIGPIPE])
def test_a_caller_that_is_no_shell_sees_the_same_ending_and_passes_on_its_signals(shared_desk, ending):
    def inherit():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)

    add_stand_in(shared_desk, "gemini")
    options = {"env": {"ENDING": str(ending)}, "preexec_fn": inherit}
    plain = facts_of(shared_desk, "gemini", **options)
    assert plain["status"] == ending
    assert_alike("gemini", plain, facts_of(shared_desk, "cuelight", "gemini", **options))


@pytest.mark.parametrize("kind", KINDS)
def test_a_script_with_no_first_line_still_gets_a_row(shared_desk, kind):
    add_stand_in(shared_desk, kind, has_shebang=False)
    assert "CUELIGHT_LEASE" in facts_of(shared_desk, "cuelight", kind, env={"ENDING": "0"})["environment"]


def test_a_program_has_its_own_name_and_dies_of_a_broken_pipe(shared_desk):
    script = "cuelight run -- sh -c 'echo $0'; cuelight run -- yes | head -1; echo ${PIPESTATUS[0]}"
    assert shared_desk.spawn("bash", "-c", script).communicate() == ("sh\ny\n141\n", "")


def test_every_signal_reaches_a_program_that_takes_it_even_if_its_caller_ignored_it(shared_desk):
    numbers = [*SIGNALS[:-1], signal.SIGWINCH, signal.SIGTSTP, signal.SIGCONT, signal.SIGXCPU, 40]
    program = (
        f"import signal; taken = {list(map(int, numbers))}; signal.pthread_sigmask(signal.SIG_BLOCK, taken)\n"
        "print(flush=True)\nfor _ in taken: print(int(signal.sigwait(taken)), flush=True)"
    )
    launcher = shared_desk.spawn("nohup", "cuelight", "run", "--label=takes", sys.executable, "-c", program)
    launcher.stdout.readline()
    until(lambda: shared_desk.row(label="takes")["activity"])
    for number in numbers:
        launcher.send_signal(number)
        assert int(launcher.stdout.readline()) == number
    assert launcher.wait(PATIENCE) == 0


@pytest.mark.parametrize("stop", ["kill -STOP $$", "kill -TSTP $$", "kill -TSTP 0", "C-z"])
def test_the_shell_gets_its_terminal_back_when_the_agent_stops_and_fg_continues_it(shared_desk, stop):
    shared_desk.script("gemini", f"echo up; {stop.replace('C-z', ':')}; read line; exit $line")
    terminal = Terminal(shared_desk, "env", "PS1=ready>", "bash", "--norc")
    terminal.keys("cuelight gemini", "Enter")
    terminal.shows("up\n")
    if stop == "C-z":
        terminal.keys(stop)
    terminal.shows("Stopped")
    terminal.keys("fg; echo status $?", "Enter")
    until(lambda: not any(map(is_stopped, shared_desk.running("gemini"))))
    terminal.keys("7", "Enter")
    terminal.shows("status 7")
    terminal.close()


def test_in_a_terminal_ctrl_c_and_a_kill_each_reach_the_program_once(shared_desk):
    program = (
        "import os, signal; signal.pthread_sigmask(signal.SIG_BLOCK, [2, 15]); print(os.getppid(), 'up')\n"
        "while print('got', int(signal.sigwait([2, 15])), end=';', flush=True) is None: pass"
    )
    launch = shlex.join(["cuelight", "run", "--label=once", sys.executable, "-c", program])
    terminal = Terminal(shared_desk, "sh", "-c", f"stty -echo; exec {launch}")
    terminal.shows(" up")
    until(lambda: shared_desk.row(label="once")["activity"])
    launcher = int(terminal.screen().split()[0])
    terminal.keys("C-c")
    terminal.shows("got 2;")
    os.kill(launcher, signal.SIGINT)
    terminal.shows("got 2;got 2;")
    os.kill(launcher, signal.SIGTERM)
    terminal.shows("up\ngot 2;got 2;got 15;")


def test_a_program_that_is_stopped_and_continued_from_outside_does_not_leave_us_stopped(shared_desk):
    script = "cuelight run -- sh -c 'echo $$; kill -STOP $$; exit 7'; exit"
    shell = shared_desk.spawn("sh", "-c", script, start_new_session=False, process_group=0)
    program = psutil.Process(int(shell.stdout.readline()))
    until(lambda: is_stopped(program))
    program.resume()
    assert shell.wait(PATIENCE) == 7


def put_first(desk, text):
    (first := desk.home / "first").mkdir()
    (first / "claude").write_text(f"#!/bin/sh\n{text}\n")
    (first / "claude").chmod(0o755)
    desk.env["PATH"] = f"{first}:{desk.env['PATH']}"


# It has a thread, as agents do, and runs its own name once.
NESTING = """\
import os, subprocess, sys, threading
plugins = sum(word.startswith("--plugin-dir") for word in sys.argv)
print(os.environ["CUELIGHT_LEASE"], plugins, sys.argv[-1], flush=True)
if sys.argv[-1] == "outer":
    threading.Thread(target=subprocess.run, args=[["claude", "inner"]]).start()
"""


@pytest.mark.parametrize(
    "wrapper", ['cuelight claude --no-mcp "$@"', 'ours=cuelight; $ours "${0##*/}" "$@"; exit']
)
def test_a_script_with_the_agents_name_leads_to_the_real_one_also_from_below_it(desk, daemon, wrapper):
    put_first(desk, wrapper)
    desk.script("claude", f'exec {sys.executable} -c {shlex.quote(NESTING)} "$@"')
    (last := desk.home / "last").mkdir()
    (last / "claude").symlink_to("/bin/false")
    done = desk.spawn("claude", "outer", env={"PATH": f"{desk.env['PATH']}:{last}"}).communicate(
        timeout=PATIENCE
    )
    outer, inner = (line.split() for line in done[0].splitlines())
    assert (outer[1:], inner[1:], done[1]) == (["2", "outer"], ["2", "inner"], "") and outer[0] != inner[0]


def test_a_script_that_leads_only_to_itself_says_so(desk):
    put_first(desk, 'exec cuelight claude "$@"')
    done = desk.run("claude", "mcp", env={"PATH": f"{desk.home}/first:{desk.bin}"})
    assert (done.returncode, "calls Cuelight, and PATH has no other" in done.stderr) == (127, True)


@pytest.mark.parametrize(
    "mishap",
    [
        "mkdir ~/.config; ln -s cuelight ~/.config/cuelight",
        "touch ~/.config",
        "touch ~/.local",
        "mkdir -p ~/.local/state/cuelight/launch-settings.json ~/.config/cuelight/settings.toml",
        "export XDG_RUNTIME_DIR=/proc/1 XDG_CONFIG_HOME=/$(printf %0300d 0)",
        "export CUELIGHT_SOCKET=~no-such-user/socket",
        'rmdir "$PWD"; export CUELIGHT_SOCKET=relative',
    ],
)
def test_no_failure_of_ours_keeps_the_program_from_running(desk, mishap):
    for kind in KINDS:
        desk.script(kind, 'for last; do :; done; [ "$last" = hi ] && exit 7')
    commands = [Random(mishap).choice(KINDS), "run claude"]
    runs = "".join(f"cuelight {command} hi; echo $?; " for command in commands)
    output, errors = desk.spawn("bash", "-c", f"{mishap}; {runs}").communicate()
    assert (output, "Traceback" in errors) == ("7\n7\n", False), errors


def test_a_deleted_folder_still_names_the_row_and_a_closed_stderr_gets_no_remark_elsewhere(desk, daemon):
    desk.settings("progres = true")
    launcher = desk.spawn("sh", "-c", 'rmdir "$PWD"; cuelight run cat 2>&-')
    desk.row(label="project", state="running")
    assert launcher.communicate("in")[0] == "in"

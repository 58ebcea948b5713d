"""Whether a run of Claude Code has dialogs, from its variables and its command line."""

from collections.abc import Sequence

from hooks.requests.timeouts import Audience

_TERMINAL, _PRINT_MODE = "cli", "sdk-cli"


def audience(attended: str, entrypoint: str, is_job: bool, arguments: Sequence[str] = ()) -> Audience:
    """From CLAUDE_CODE_SESSION_ATTENDED and CLAUDE_CODE_ENTRYPOINT.

    The first is set afresh by each process. The second is inherited, except that print mode never keeps
    the terminal's. A background job is unattended, but its dialog waits for whoever attaches.
    """
    if entrypoint == _TERMINAL and (attended != "0" or is_job):
        return Audience.A_PERSON
    # A script that an editor's agent runs inherits the editor's entrypoint, and passes for attended.
    has_other_prompts = any(each.startswith("--permission-prompt-tool") for each in arguments)
    if {"-p", "--print"} & set(arguments) and not has_other_prompts:
        return Audience.NOBODY
    if attended == "1":
        # An editor or another program draws its own prompts, and we have not seen when it does.
        return Audience.A_PERSON if entrypoint == _PRINT_MODE else Audience.UNKNOWN
    return Audience.NOBODY if attended == "0" or entrypoint.startswith("sdk-") else Audience.UNKNOWN

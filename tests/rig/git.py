"""Real repositories."""

import subprocess

from tests.rig.waiting import program


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    command = [program("git"), "-C", folder, *identity, *arguments]
    subprocess.run(
        command, check=True, capture_output=True, env={"HOME": str(folder), "PATH": "/usr/bin:/bin"}
    )


def repository(folder, branch="main"):
    folder.mkdir(exist_ok=True)
    git(folder, "init", "-b", branch)
    git(folder, "commit", "--allow-empty", "-m", "First")
    return folder

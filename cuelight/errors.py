"""Failures that the user can mend, each reported as one line."""


class UserError(Exception):
    exit_code = 1


class NoDaemon(UserError):
    pass


class AlreadyRunning(UserError):
    exit_code = 3


class NoSuchProgram(UserError):
    exit_code = 127

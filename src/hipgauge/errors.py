"""Exit codes, and the failures that end a command with one."""

from enum import IntEnum


class ExitCode(IntEnum):
    PASS = 0
    REGRESSION = 1
    BAD_INPUT = 2
    CANNOT_VOUCH = 3


class HipgaugeError(Exception):
    """A failure whose message is written for the user."""

    exit_code: ExitCode


class InputError(HipgaugeError):
    """Bad usage or unreadable input. The message names the file, the place and the cause."""

    exit_code = ExitCode.BAD_INPUT


class CannotVouchError(HipgaugeError):
    """The input is in order, but gives no ground for a verdict."""

    exit_code = ExitCode.CANNOT_VOUCH

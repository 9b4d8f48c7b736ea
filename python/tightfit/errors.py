"""The exceptions of the package. A message says where and what; a second line gives the remedy."""

import re


class Error(Exception):
    """Anything that stops a job."""


class InputError(Error, ValueError):
    """Bad options, data or model files."""


class DoesNotFit(Error):
    """The job needs more memory or disk than there is. The message gives the least that would do."""


class Killed(Error):
    """The engine's process ended without an answer."""


class RunWarning(UserWarning):
    """Something that may spoil the result, such as many truncated rows or a model that has collapsed."""


def printable(message: str) -> str:
    """It may quote a file."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda found: f"\\x{ord(found[0]):02x}", message)

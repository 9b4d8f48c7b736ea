"""The exceptions of the package."""


class InputError(Exception):
    """Bad options, data or model files. The message says where and what; a second line gives the remedy."""

"""Checks a call's keywords, and spells them as the engine's flags."""

import difflib
import functools
import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sized
from typing import Any, ParamSpec, TypeAlias, TypeVar

from tightfit.errors import InputError
from tightfit.generated.kinds import LISTS, SWITCHES
from tightfit.generated.trainer_arguments import TRAINER_ARGUMENTS

Place: TypeAlias = str | os.PathLike[str]
# A file, or a frame, table, data set, list or array.
Data: TypeAlias = Place | Iterable[Any] | Sized
Options: TypeAlias = dict[str, Any]

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def suggesting(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Adds the likeliest keyword to the error for an unknown one."""
    known = [name for name in inspect.signature(function).parameters if name != "self"]

    @functools.wraps(function)
    def checked(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        for name in sorted(keywords.keys() - known):
            called = type(arguments[0]).__name__ if function.__name__ == "__init__" else function.__name__
            raise TypeError(f"{called}() got an unexpected keyword argument {name!r}. {_advice(name, known)}")
        return function(*arguments, **keywords)

    return checked


def _advice(name: str, known: list[str]) -> str:
    if name in TRAINER_ARGUMENTS:
        ours, remark = TRAINER_ARGUMENTS[name]
        if not ours:
            return remark
        if ours in known:
            return f"Did you mean {ours!r}? {remark}".rstrip()
    close = difflib.get_close_matches(name, known, n=1)
    return f"Did you mean {close[0]!r}?" if close else "help() lists the keywords."


def given(keywords: Mapping[str, Any]) -> Options:
    return {name: value for name, value in keywords.items() if value is not None and name != "self"}


def is_place(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def as_list(value: Any) -> list[Any]:
    return [value] if is_place(value) or not isinstance(value, Iterable) else list(value)


def flags_of(options: Options, lists: frozenset[str] = LISTS) -> list[str]:
    """Each value is joined to its flag, so that it may start with a dash."""
    words = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if name in SWITCHES:
            if value not in (True, False):
                raise InputError(f"{name}: {value!r} is neither True nor False.\nPass one of those.")
            words += [flag] if value else []
        else:
            words += [f"{flag}={_spelled(name, item)}" for item in (as_list(value) if name in lists else [value])]
    return words


def _spelled(name: str, value: Any) -> str:
    if isinstance(value, Iterable) and not is_place(value):
        raise InputError(f"{name}: takes a name or a number, not a {type(value).__name__}.\nPass a single value.")
    text = os.fsdecode(value) if is_place(value) else str(value)
    if not text or "\0" in text:
        raise InputError(f"{name}: {text!r} cannot be a value.\nPass None for the default.")
    return text

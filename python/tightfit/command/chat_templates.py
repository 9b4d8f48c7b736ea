"""Renders the chat templates of a job's models, once, into the text that goes before and after a user's message."""

import json
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, NoReturn

from jinja2 import Template, TemplateError, ext, nodes, parser, sandbox

from tightfit.command.adapters import base_of
from tightfit.manifest import ChatFrame, Download

# Where a tokenizer may lie in a folder that a flag names.
PLACES = ("*", "fold-*/model", "fold-*/adapter")
# These stand for the row's text, which the template never sees, and for the model's answer.
MESSAGE, ANSWER = "Tightfit-Message", "Tightfit-Answer"
# The sandbox keeps a template from the system, but not from looping.
MOST_SECONDS = 10


class _Generation(ext.Extension):
    """Transformers' `{% generation %}` only marks the assistant's words."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: parser.Parser) -> list[nodes.Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


def chat_frames(sources: list[str], downloads: list[Download]) -> dict[str, ChatFrame]:
    """The engine chooses the tokenizer, so a template that cannot be used is its error to raise."""
    folders = [Path(name) for name in [*sources, *(download["folder"] for download in downloads)]]
    folders += [Path(base.name) for base in map(base_of, folders) if base]
    frames = {}
    for folder in dict.fromkeys(inner for outer in folders for inner in _folders_in(outer)):
        try:
            config = _tokenizer_config(folder)
            if (source := _source(folder, config)) is not None:
                with _time_limit():
                    frames[str(folder)] = _frame(_compiled(source), _special_tokens(config))
        # A template is a program, and may raise anything.
        except Exception as error:
            reason = (str(error) or type(error).__name__).encode(errors="backslashreplace").decode()
            frames[str(folder)] = ChatFrame(refusal=f"cannot be rendered: {reason[:200].rstrip('.')}")
    return frames


def _folders_in(folder: Path) -> list[Path]:
    if not os.path.isdir(folder):  # noqa: PTH112 (this never raises)
        return []
    return [folder, *(inner for place in PLACES for inner in folder.glob(place) if os.path.isdir(inner))]  # noqa: PTH112


def _tokenizer_config(folder: Path) -> dict[str, Any]:
    config, older = (
        json.loads(file.read_bytes()) if file.is_file() else {}
        for file in (folder / "tokenizer_config.json", folder / "special_tokens_map.json")
    )
    return dict(older | config if "added_tokens_decoder" in config else config | older)


def _source(folder: Path, config: dict[str, Any]) -> str | None:
    if (file := folder / "chat_template.jinja").is_file():
        return file.read_text(encoding="utf-8")
    source = config.get("chat_template")
    if isinstance(source, list):
        source = {entry["name"]: entry["template"] for entry in source}
    if isinstance(source, dict):
        source = source.get("default") or _fail("none of its versions is named default")
    return None if source is None else str(source)


def _special_tokens(config: dict[str, Any]) -> dict[str, str]:
    tokens = {key: value.get("content") if isinstance(value, dict) else value for key, value in config.items()}
    return {key: value for key, value in tokens.items() if key.endswith("_token") and isinstance(value, str)}


def _compiled(source: str) -> Template:
    """The settings and the functions are those that Transformers offers a template."""
    environment = sandbox.ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[_Generation, ext.loopcontrols]
    )
    environment.filters["tojson"] = lambda value, **options: json.dumps(value, **{"ensure_ascii": False} | options)
    environment.globals.update(raise_exception=_fail, strftime_now=datetime.now().strftime)
    return environment.from_string(source)


def _frame(template: Template, tokens: dict[str, str]) -> ChatFrame:
    def rendered(*contents: str) -> str:
        messages = [
            {"role": role, "content": text} for role, text in zip(("user", "assistant"), contents, strict=False)
        ]
        # A model that thinks first would not give its answer as the next token.
        options = {"add_generation_prompt": len(contents) == 1, "enable_thinking": False}
        return template.render(messages=messages, tools=None, documents=None, **options, **tokens)

    before, found, after = rendered(MESSAGE).partition(MESSAGE)
    # A surrogate would raise here, and not in the engine.
    (before + after).encode()
    awkward = ' \n"A" <b> & {{ c }}\n\n\u00e9 \n'
    wrapped = rendered(awkward)
    if not found or wrapped not in (before + awkward + after, before + awkward.strip() + after):
        return ChatFrame(refusal="does not hold a user's message once and as it is")
    try:
        gap = rendered(MESSAGE, ANSWER).removeprefix(before + MESSAGE + after).partition(ANSWER)[0]
    except TemplateError:
        gap = ""
    return ChatFrame(
        before=before, after=after, trims=wrapped != before + awkward + after, gap=gap if gap == " " else ""
    )


def _fail(message: str) -> NoReturn:
    raise TemplateError(message)


@contextmanager
def _time_limit() -> Iterator[None]:
    def stop(*_: object) -> NoReturn:
        raise TimeoutError(f"it takes more than {MOST_SECONDS} seconds")

    earlier = signal.signal(signal.SIGALRM, stop)
    signal.alarm(MOST_SECONDS)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, earlier)

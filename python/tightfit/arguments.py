"""Reads the few flags that bear on downloads and conversions. Whatever is faulty is left for the engine to refuse."""

import json
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class FlagValue:
    flag: str
    text: str
    index: int  # of the argument that holds it, alone or as --flag=value


class Arguments:
    """A command line, and the file that its --config names."""

    def __init__(self, words: list[str]) -> None:
        self.words = words
        self.command = words[0] if words else ""
        config = self.value("--config") if self.command in ("train", "pretrain", "plan") else None
        self._config = _read_config(Path(config.text)) if config else {}

    def has(self, flag: str) -> bool:
        return any(word.partition("=")[0] == flag for word in self.words)

    def asks_for(self, flag: str) -> bool:
        """On the command line or in the config."""
        return self.has(flag) or bool(self._config.get(flag))

    def in_config(self, flag: str) -> str | None:
        text = self._config.get(flag)
        return text if isinstance(text, str) and _is_value(text) else None

    def values(self, flag: str) -> list[FlagValue]:
        """All the words that follow the flag, each time that it is given."""
        values = []
        current = None
        for index, word in enumerate(self.words):
            text = word
            if word.startswith("-"):
                current, _, text = word.partition("=")
            if current == flag and _is_value(text):
                values.append(FlagValue(flag, text, index))
        return values

    def value(self, flag: str) -> FlagValue | None:
        """As the engine has it, the last time that the flag is given counts."""
        own = [value for value in self.values(flag) if flag in self._flags_at(value.index)]
        return own[-1] if own else None

    def texts(self, flag: str) -> list[str]:
        """Those of the command line, else of the config."""
        if self.has(flag):
            return [value.text for value in self.values(flag)]
        given = self._config.get(flag)
        return [text for text in (given if isinstance(given, list) else [given]) if isinstance(text, str) and text]

    def any_words(self, flag: str) -> list[str]:
        """As `texts`, but with values that start with one dash, as a template may, and with the config's numbers."""
        if not self.has(flag):
            given = self._config.get(flag)
            return [str(word) for word in (given if isinstance(given, list) else [given]) if word not in (None, "")]
        words = []
        current = None
        for word in self.words:
            text = word
            if word.startswith("--"):
                current, _, text = word.partition("=")
            if current == flag and text:
                words.append(text)
        return words

    def models(self) -> list[FlagValue]:
        if self.command in ("predict", "evaluate", "serve"):
            return self.values("--model")
        model = self.value("--model")
        return [model] if model else []

    def replace(self, value: FlagValue, folder: Path) -> None:
        self.words[value.index] = self.words[value.index].removesuffix(value.text) + str(folder)

    def _flags_at(self, index: int) -> tuple[str, str]:
        return self.words[index - 1], self.words[index].partition("=")[0]


def _is_value(text: str) -> bool:
    return bool(text) and not text.startswith("-")


def _read_config(path: Path) -> dict[str, object]:
    """By flag. A pipe is not read, since the engine would then find it empty."""
    try:
        config = json.loads(path.read_bytes()) if path.is_file() else None
    except (OSError, ValueError, RecursionError):
        return {}
    return {"--" + key.replace("_", "-"): value for key, value in config.items()} if isinstance(config, dict) else {}

"""A tokenizer that is exported with further tokens has the ids that Transformers' `add_tokens` gives."""

import shutil

import pytest
from tokenizers import AddedToken, Tokenizer

from awkward_text import awkward_texts
from tokenizer_kinds import KINDS, write_esm
from tokenizer_parity import assert_same_ids, auto_tokenizer, text_probe

TOKENS = ["[FIELD]", "\n", "e", "[FIELD]", "<unk>", "Naïve one", "\x01"]
TEXTS = awkward_texts(100, seed=20, extra=[*TOKENS, "[field]"])
WRITERS = KINDS | {"ESM": write_esm}


@pytest.mark.parametrize("kind", [kind for kind in WRITERS if not kind.startswith(("cased", "uncased", "RoBERTa "))])
def test_every_reader_and_every_later_export_has_the_ids_of_add_tokens(engine, tmp_path, kind):
    def ours(folder, texts):
        return [row["plain_ids"] for row in text_probe(engine, "locate", folder, texts=texts)]

    def export(mode, source, texts=()):
        folder = tmp_path / f"{source.name}-{mode}"
        folder.mkdir()
        shutil.copy(source / "config.json", folder)
        return folder, text_probe(engine, mode, source, folder, texts=texts)

    source = tmp_path / "source"
    source.mkdir()
    WRITERS[kind](source)
    reference = auto_tokenizer(export("export", source)[0])
    known, already_added = reference.get_vocab(), reference.get_added_vocab()
    reference.add_tokens([AddedToken(token, normalized=False) for token in TOKENS if token not in already_added])
    expected = reference(TEXTS, add_special_tokens=False)["input_ids"]

    extended, entries = export("add", source, TOKENS)
    new = [token for token in dict.fromkeys(TOKENS) if token not in known]
    assert entries == [list(pair) for pair in zip(reference.convert_tokens_to_ids(new), ours(source, new), strict=True)]
    for folder in (extended, export("export", extended)[0], export("pad", extended)[0]):
        assert_same_ids(TEXTS, ours(folder, TEXTS), expected)
        assert_same_ids(TEXTS, auto_tokenizer(folder)(TEXTS, add_special_tokens=False)["input_ids"], expected)
    assert auto_tokenizer(extended).all_special_ids == reference.all_special_ids
    if (extended / "tokenizer.json").exists():
        alone = Tokenizer.from_file(str(extended / "tokenizer.json"))
        assert [alone.token_to_id(token) for token in new] == [number for number, _ in entries]

"""Seeded text that finds the differences between two tokenizers."""

import random

WORDS = [
    *["the", "Hello", "WORLD", "unbelievably", "don't", "I'LL", "we've", "1234567", "3.14", "a_b", "##ing", "x" * 101],
    *["İstanbul", "ıIğüş", "Straße", "ẞ", "ΟΔΟΣ", "naïve", "nai\u0308ve", "ǅ", "Ångström", "\u212b", "Việt", "привет"],
    *[
        "中文字",
        "日本語のテキスト",
        "ｶﾞｷﾞ",
        "한국어",
        "\u1112\u1161\u11ab",
        "가\u11a7",
        "ภาษาไทย",
        "น้ำ",
        "क्षत्रिय",
        "مَرْحَبًا",
    ],
    *["ﬁ", "ﷺ", "½", "²", "™", "…", "ＡＢＣ", "Ａ\u0301", "㈱", "\u00a8", "٣٤", "Ⅷ", "\u0600a", "\u0600ª"],
    *["👍🏽", "👨\u200d👩\u200d👧", "🇹🇷🇮🇹", "❤\ufe0f", "™\ufe0f", "1\ufe0f\u20e3", "𝓗𝓲", "\U0002b820", "\U0010ffff"],
]
SPACES = [" ", " ", " ", " ", "  ", "\t", "\n", "\r\n", "\r", "\n\n", *"\x0b\x0c\x1c\x85\xa0\u1680\u2003\u2028\u3000"]
INVISIBLE = "\x01\x1b\x7f\xad\u180e\u200b\u200c\u200d\u200e\u202e\u2060\ufeff\ufffd\ue000▁Ġ"
MARKS = "\u0300\u0301\u0308\u0323\u0327\u0334\u0345\u05b0\u093c\u094d\u0f71\u3099\u1ac0\U0001d165"
PUNCTUATION = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~¿«»—“”。"
SPECIAL = ["[CLS]", "[SEP]", "[MASK]", "[mask]", "[UNK]", "<s>", "</s>", "<mask>", "<unk>", "<pad>", "<mask", "＜s＞"]


def is_writable(code):
    """Surrogates have no UTF-8 form, and a table may not hold a NUL."""
    return code != 0 and not 0xD800 <= code < 0xE000


def _any_character(rng):
    code = rng.randrange(rng.choice([0x250, 0x3400, 0x10000, 0x20000, 0x110000]))
    return chr(code) if is_writable(code) else "?"


def awkward_texts(count, seed, extra=()):
    """Short texts of fragments, some of them from `extra`."""
    rng = random.Random(seed)
    pools = [WORDS, WORDS, WORDS, SPACES, SPACES, INVISIBLE, MARKS, PUNCTUATION, SPECIAL, extra or WORDS]

    def fragment():
        text = _any_character(rng) if rng.random() < 0.1 else rng.choice(rng.choice(pools))
        # Repeats have several best cuts, and so test how ties are broken.
        return text * rng.randrange(2, 24) if rng.random() < 0.05 else text

    return ["".join(fragment() for _ in range(rng.randrange(24))) for _ in range(count)]


def code_point_sweep(contexts, every=1):
    """Texts that put each code point in the place of `_` in each context. `every` thins out the empty planes."""
    in_use = [*range(0x34000), *range(0xE0000, 0xE0200)]
    empty = [*range(0x34000, 0xE0000), *range(0xE0200, 0x110000)]
    codes = [code for code in in_use + empty[::every] if is_writable(code)]
    line = " ".join(contexts)
    return [" ".join(line.replace("_", chr(code)) for code in codes[i : i + 16]) for i in range(0, len(codes), 16)]

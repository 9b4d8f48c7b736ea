"""Rows whose labels follow their words only in part, so that a threshold or a blend has something to gain."""

import random

from cli_support import BAD, GOOD, LEARNS
from tiny_models import WORDS

BRIEFLY = LEARNS | {"epochs": 3, "batch_size": 8}


def noisy_reviews(count, seed=0):
    draw, rows = random.Random(seed), []
    for number in range(count):
        words = draw.choices(WORDS, k=8)
        mood = sum(word in GOOD for word in words) - sum(word in BAD for word in words)
        rows.append(
            {
                "id": f"n{seed}-{number}",
                "text": " ".join(words),
                "liked": int(mood + draw.gauss(0, 1) > 2.4),
                "red": int(words.count("red") + draw.gauss(0, 0.6) > 1.5),
                "grade": min(4, max(0, round(1.5 + 0.6 * mood + draw.gauss(0, 1)))),
                "noise": draw.randrange(2),
            }
        )
    return rows

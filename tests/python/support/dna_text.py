"""Seeded sequences with what genomes have besides four letters: runs, repeats, N's and soft masking."""

import random


def sequence(draw, length):
    parts, size = [], 0
    while size < length:
        kind = draw.randrange(10)
        part = "".join(draw.choices("ACGT", k=draw.randint(1, 60)))
        if kind == 0:
            part = draw.choice("ACGTN") * len(part)
        elif kind == 1:
            part = part[:3] * draw.randint(2, 12)
        elif kind == 2:
            part = part.lower()
        parts.append(part)
        size += len(part)
    return "".join(parts)[:length]


def sequences(count, shortest, longest, seed=0):
    draw = random.Random(seed)
    return [sequence(draw, draw.randint(shortest, longest)) for _ in range(count)]

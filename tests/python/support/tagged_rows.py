"""Small tables for tagging, multiple choice and ranking, which a tiny model can learn."""

import json
import random

FILLERS = ("the", "was", "very", "not", "red", "blue", "a1", "x-y")
ENTITIES = {"THING": (["film"], ["food", "day"]), "MOOD": (["good"], ["bad", "awful", "q7"])}
TAGS = ["O", "B-MOOD", "I-MOOD", "B-THING", "I-THING"]
OPTIONS = ["A", "B", "C"]


def sentences(count, seed=0, pieces=(2, 6)):
    draw, rows = random.Random(seed), []
    for _ in range(count):
        words, tags = [], []
        for _ in range(draw.randint(*pieces)):
            kind = draw.choice([None, None, *ENTITIES])
            own = draw.choice(ENTITIES[kind]) if kind else [draw.choice(FILLERS)]
            words += own
            tags += [f"{'I' if place else 'B'}-{kind}" if kind else "O" for place in range(len(own))]
        rows.append({"words": words, "tags": tags})
    return rows


def with_spans(row):
    spans, start = [], 0
    for word, tag in zip(row["words"], row["tags"], strict=True):
        if tag.startswith("B"):
            spans.append([start, None, tag[2:]])
        if tag != "O":
            spans[-1][1] = start + len(word)
        start += len(word) + 1
    return {"text": " ".join(row["words"]), "spans": spans}


def as_conll(rows, separator="\t"):
    return "".join(
        "".join(f"{separator.join(pair)}\n" for pair in zip(*row.values(), strict=True)) + "\n" for row in rows
    )


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def questions(count, seed=0):
    """The right choice is the one that has the word "good"."""
    draw, rows = random.Random(seed), []
    for number in range(count):
        answer = draw.choice(OPTIONS)
        filler = lambda: " ".join(draw.choices(FILLERS[:6], k=draw.randint(1, 4)))  # noqa: E731
        choices = {name: f"{filler()} {'good' if name == answer else 'bad'}" for name in OPTIONS}
        rows.append({"id": f"q{number}", "text": filler(), **choices, "answer": answer})
    return rows


def candidates(groups, seed=0):
    """The groups have different sizes, and their rows are mixed."""
    draw, rows = random.Random(seed), []
    for group in range(groups):
        query = " ".join(draw.choices(FILLERS[:6], k=4))
        for grade in [2, *draw.choices([0, 0, 1], k=draw.randint(1, 6))]:
            passage = " ".join([*draw.choices(FILLERS[:6], k=draw.randint(1, 5)), ["bad", "fine", "great"][grade]])
            rows.append(
                {"id": f"c{len(rows)}", "query": f"g{group}", "text": query, "passage": passage, "grade": grade}
            )
    draw.shuffle(rows)
    return rows

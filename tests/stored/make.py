"""Writes what a release stores, for test_stored_runs.py: `python make.py ENGINE FOLDER`, with that release's engine.

A FOLDER named merged-fields gets only the runs of a template, from an engine that cuts its filled text as a whole.
"""

import csv
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import torch
import transformers

WORDS = ["red", "blue", "good", "bad", "day", "film"]
COMMON = "--model base --train rows.csv --text text --lr 1e-2 --epochs 2 --batch-size 8 --threads 1 --precision f32"
# Each is read or split in another way today: by its positive class, its spelling, its unit, or its repeated rows.
RUNS = {
    "binary": "--label is_fraud --lora 2",
    "classes": "--label code --task multiclass",
    "amounts": "--label price --folds 2",
    "two-numbers": "--label stars",
}

# Its last word is past the model's limit.
TEMPLATE = "{text},{text},{text},day"


def write_input():
    draw = random.Random(0)
    with Path("rows.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["id", "text", "is_fraud", "code", "price", "stars"])
        for number in range(40):
            first, second = draw.choices(WORDS, k=2)
            place = WORDS.index(first)
            labels = [
                ["fraud", "legit"][place % 2],
                ["1.0", "1.1", "1.10", "02"][place % 4],
                7.5 * place,
                place % 2 * 4,
            ]
            writer.writerow([f"r{number}", f"{first} {second}", *labels])
        # Today its texts would be refused as bare numbers, and its last row left out.
    Path("sheet.csv").write_text(
        "id,text,price\n" + "".join(f"s{n},{n} 1 2,{n}.5\n" for n in range(20)) + "Total,,200\n"
    )
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    transformers.BertTokenizer(vocab={word: place for place, word in enumerate(vocabulary)}).save_pretrained("base")
    sizes = {"hidden_size": 4, "intermediate_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1}
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(vocabulary), max_position_embeddings=8, initializer_range=0.5, **sizes
    )
    transformers.BertModel(config).save_pretrained("base")


def main(engine, folder):
    def run(line):
        subprocess.run([engine, *line.split(), "--quiet"], check=True, stdout=subprocess.DEVNULL)

    folder.mkdir(parents=True)
    os.chdir(folder)
    Path("expected").mkdir()
    (write_template_runs if folder.name == "merged-fields" else write_runs)(run)
    for pattern in ["*/report.html", "*/plan.json", "**/README.md", "*/tensorboard"]:
        for path in list(Path().glob(pattern)):
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def write_template_runs(run):
    """They share the table and the base of format 1."""
    shutil.copytree("../format-1/base", "base")
    shutil.copy("../format-1/rows.csv", ".")
    train = f"train {COMMON.replace('--text text', '--template ' + TEMPLATE)} --label is_fraud"
    run(f"{train} --out template")
    run(f"{train} --out template-stopped --export none --resume --max-time 0.001s")
    run("predict --model template --data rows.csv --precision f32 --out expected/template.csv")
    shutil.rmtree("base")
    Path("rows.csv").unlink()


def write_runs(run):
    write_input()
    for name, flags in RUNS.items():
        run(f"train {COMMON} {flags} --out {name}")
        run(f"predict --model {name} --data rows.csv --precision f32 --out expected/{name}.csv")
        if "--folds" in flags:
            run(f"train {COMMON} {flags} --out {name}-stopped --fold 0")
        run(f"train {COMMON} {flags} --out {name}-stopped --resume --max-time 0.001s")
        run(f"train {COMMON.replace('rows', 'sheet')} --label price --out sheet-stopped --resume --max-time 0.001s")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))

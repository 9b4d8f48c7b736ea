"""LoRA on a model that is several times larger than the memory budget. No peer can run it."""

from bench.measure import measure, train
from bench.options import Options
from bench.speed import speed_table
from bench.workloads import BATCH_SIZE, LABEL, MAX_LENGTH, SPEED, STREAMED_MEMORY, STREAMED_ROWS, TEXT
from tools.shell import announce


def stream(options: Options) -> tuple[str, bool]:
    """Returns the report's line, and whether the run kept to its plan."""
    model = options.out / "random-3b"
    if not (model / "config.json").exists():
        announce(f"writing 6.4 GiB of random weights to {model}")
        measure("bench.random_llama", model)
    rows = options.rows or STREAMED_ROWS
    table, source = speed_table(options, rows)
    # Any tokenizer will do whose ids the model has.
    data = ["--train", table, "--rows", rows, "--text", TEXT, "--label", LABEL, "--tokenizer", SPEED["minilm"].model]
    steps = [
        "--max-length",
        MAX_LENGTH,
        "--batch-size",
        BATCH_SIZE,
        "--epochs",
        1,
        "--valid-fraction",
        0,
        "--warmup",
        0,
    ]

    announce("streamed")
    run = train(
        options, options.out / "streamed", "--model", model, *data, *steps, "--lora", 16, "--memory", STREAMED_MEMORY
    )
    tokens, planned = run.report["tokens"], run.report["planned_host_bytes"]
    return (
        f"streamed: {rows} rows of {source}, {tokens:,} tokens, {tokens / run.report['train_seconds']:.1f} tokens/s; "
        f"peak {run.peak_bytes / 2**30:.2f} GiB, {run.peak_bytes / planned:.1%} of the plan, in {STREAMED_MEMORY}",
        run.peak_bytes <= planned,
    )

"""Writes Parquet for the engine, which starts this as a process (src/outputs/parquet_process.h).

Standard input is a line of JSON with each column's type, and then the rows as JSON Lines. Standard output is the file.
"""

import json
import os
import sys

# The engine's plan counts on these: the text that is parsed at a time, and the columns of one row group.
TEXT_BYTES = 4 * 2**20
GROUP_BYTES = 8 * 2**20


def command() -> list[str]:
    """Gives the command line that starts this. Unlike `-m`, it adds no folder to the path that this process has."""
    code = f"import sys; sys.path[:] = {sys.path!r}; from tightfit.command.parquet_output import main; main()"
    return [sys.executable, "-c", code]


def main() -> None:
    os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"
    import pyarrow as pa
    import pyarrow.json as arrow_json
    import pyarrow.parquet as parquet

    rows = sys.stdin.buffer
    schema = pa.schema(json.loads(rows.readline()).items())
    texts = [field.name for field in schema if field.type == pa.string()]
    with parquet.ParquetWriter(sys.stdout.buffer, schema, use_dictionary=texts, write_statistics=False) as writer:
        group = nothing = pa.Table.from_batches([], schema)
        while lines := rows.read(TEXT_BYTES) + rows.readline():
            options = arrow_json.ReadOptions(use_threads=False, block_size=len(lines) + 1)
            more = arrow_json.read_json(
                pa.BufferReader(lines), options, arrow_json.ParseOptions(explicit_schema=schema)
            )
            # In a wide table, many short chunks would take far more memory than their cells.
            group = pa.concat_tables([group, more]).combine_chunks()
            if group.nbytes >= GROUP_BYTES:
                writer.write_table(group)
                group = nothing
        if group.num_rows:
            writer.write_table(group)
    sys.stdout.buffer.flush()

"""count_export.py pyarrow|spark DIR: prints the rows of each type's folder as JSON, with every column read."""

import json
import sys
from pathlib import Path


def with_pyarrow(folders: list[Path]) -> dict[str, int]:
    from pyarrow import concat_tables, parquet

    return {folder.name: concat_tables([parquet.ParquetFile(path).read() for path in folder.iterdir()],
                                       promote_options="permissive").num_rows for folder in folders}


def with_spark(folders: list[Path]) -> dict[str, int]:
    sys.path.insert(0, str(Path(__file__).parents[2] / "examples/fleet"))
    from gc_pauses import read_events, start_spark

    spark = start_spark()
    return {folder.name: len(read_events(spark, str(folder.parent), folder.name).toJSON().collect()) for folder in folders}


print(json.dumps({"pyarrow": with_pyarrow, "spark": with_spark}[sys.argv[1]](sorted(Path(sys.argv[2]).iterdir()))))

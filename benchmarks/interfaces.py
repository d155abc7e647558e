"""Each feature through each interface, on a small table and a large one."""

import gzip
import io
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import polars as pl

from benchmarks.serving import service
from benchmarks.timing import Rows, best, duration, times
from benchmarks.workloads import customer_table, numbers, plain_table, saved
from centroidal_client import Client
from tests.processes import CENTROIDAL

SIZES = (1000, 1_000_000)
Work = Iterator[tuple[str, Callable[[], object]]]


def _by_size(work_on: Callable[[Any, int], Work]) -> Rows:
    with service() as server:
        steps = zip(*(work_on(server, rows) for rows in SIZES), strict=True)
        for (name, small), (_, large) in steps:
            cells = (duration(best(work).seconds) for work in (small, large))
            yield {"Call": name, **{f"{rows:,} rows": cell for rows, cell in zip(SIZES, cells, strict=True)}}


def uploads() -> Rows:
    """An upload until the dataset is stored, and its ratio to a bare read of the same bytes by Polars."""
    with service() as server:

        def row(name: str, content: bytes, read: Callable[[bytes], object] | None) -> dict[str, str]:
            stored: list[Any] = []
            ours = best(lambda: stored.append(server.upload(io.BytesIO(content))), patience=4).seconds
            for dataset in stored:
                server.call("DELETE", f"/v1/datasets/{dataset['id']}")
            ratio = times(ours / best(partial(read, content)).seconds) if read else ""
            return {"File": f"{name} ({len(content) / 1e6:.3g} MB)", "Ours": duration(ours), "Of Polars' time": ratio}

        table = plain_table(1_000_000)
        yield row("CSV, 1,000 x 12", saved(table[:1000], "csv"), None)
        yield row("CSV, 1M x 12", saved(table, "csv"), pl.read_csv)
        yield row("CSV, 10M x 12", saved(pl.concat([table] * 10), "csv"), pl.read_csv)
        german = table.write_csv(separator=";", decimal_comma=True).encode()
        yield row("CSV with decimal commas, 1M", german, partial(pl.read_csv, separator=";", decimal_comma=True))
        yield row("CSV with ids and 8 categories, 1M", saved(customer_table(1_000_000), "csv"), pl.read_csv)
        yield row("gzipped CSV, 1M", gzip.compress(saved(table, "csv"), 1), pl.read_csv)
        yield row("Parquet, 1M", saved(table, "parquet"), pl.read_parquet)
        yield row("Arrow, 1M", saved(table, "ipc"), None)
        yield row(".npy, 1M", saved(table, "npy"), None)
        yield row("JSON Lines, 1M", saved(table, "ndjson"), pl.read_ndjson)
        yield row("JSON, 200,000", saved(table[:200_000], "json"), pl.read_json)
        yield row("Excel, 50,000", saved(table[:50_000], "excel"), pl.read_excel)


def features() -> Rows:
    """Jobs from submission to end, and reads, over HTTP. The web page makes these same calls."""

    def work_on(server: Any, rows: int) -> Work:
        def get(route: str) -> Callable[[], object]:
            return lambda: server.http.get(route).raise_for_status()

        plain, mixed = (server.upload(saved(make(rows), "csv"))["id"] for make in (plain_table, customer_table))
        vectors = server.upload(saved(pl.DataFrame({"text": numbers(max(1000, rows // 20), 384)}), "parquet"))["id"]
        model = server.fit(dataset_id=mixed, k=8)
        path = f"/v1/models/{model['id']}"

        def score() -> object:
            return server.wait(server.call("POST", f"{path}/predictions", json={"dataset_id": mixed}))

        yield "Fit, 12 numbers, k=8", partial(server.fit, dataset_id=plain, k=8)
        yield "with automatic k", partial(server.fit, dataset_id=plain)
        yield "with PCA", partial(server.fit, dataset_id=plain, k=8, pca=4)
        yield "with cosine", partial(server.fit, dataset_id=plain, k=8, metric="cosine")
        yield "with k=200", partial(server.fit, dataset_id=plain, k=200)
        yield "Fit, ids and 8 categories, k=8", partial(server.fit, dataset_id=mixed, k=8)
        yield "with weights", partial(server.fit, dataset_id=mixed, k=8, weight_column="households")
        yield "as a refit", partial(server.fit, dataset_id=mixed, previous_model=model["id"])
        yield "Batch scoring of that table", score
        yield (
            "Fit, 384-wide vectors (large: 50,000), k=50",
            partial(server.fit, dataset_id=vectors, k=50, metric="cosine"),
        )
        yield "Labels, one JSON page", get(f"{path}/labels")
        yield "Labels, CSV", get(f"{path}/labels?format=csv")
        yield "Labels, Parquet", get(f"{path}/labels?format=parquet")
        yield "Report, JSON", get(f"{path}/report")
        yield "Report, HTML", get(f"{path}/report?format=html")
        yield "Automatic features", get(f"/v1/datasets/{mixed}/features")
        yield "List of jobs", get("/v1/jobs")

    return _by_size(work_on)


def callers() -> Rows:
    """The client and the command line, on 12 numbers with k=8."""

    def work_on(server: Any, rows: int) -> Work:
        table, file = plain_table(rows), server.folder / f"{rows}.csv"
        table.write_csv(file)
        with Client(server.url, trust_env=False) as client:
            model = client.fit(file, k=8)
            for name, data in ("a path", file), ("Polars", table), ("pandas", table.to_pandas()):
                yield f"Client: fit from {name}", partial(client.fit, data, k=8)
            yield "Client: fit from an array", partial(client.fit, table.to_numpy(), k=8)
            yield "Client: predict an array", partial(model.predict, table.to_numpy())
            yield "Client: all labels", model.labels
        yield "HTTP: fit from JSON rows (large: 100,000)", partial(server.fit, data=table[:100_000].rows(), k=8)
        command = [CENTROIDAL, "fit", file, "-k", "8", "--out", server.folder / "out"]
        yield "`centroidal fit --out`", partial(subprocess.run, command, capture_output=True, check=True)

    return _by_size(work_on)

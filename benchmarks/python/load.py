"""Usage: load.py TRACE SCRATCH_FOLDER"""

import os
import statistics
import sys
import time

import duckdb
import shmtrace


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def main(trace: str, folder: str) -> None:
    rates = []
    for _ in range(3):
        wall, cpu = time.perf_counter(), cpu_seconds()
        rows = shmtrace.objects(trace).num_rows
        rates.append((rows / (time.perf_counter() - wall) / 1e6, rows / (cpu_seconds() - cpu) / 1e6))
    by_wall, by_cpu = map(statistics.median, zip(*rates))
    print(f"{rows} objects: {by_wall:.2f} million a second, and {by_cpu:.2f} million per second of CPU time")

    [path] = shmtrace.write_parquet(trace, folder, tables="objects")
    errors = []
    for layer in shmtrace.latency(trace)["layers"]:
        query = "select quantile_disc(duration_ns, [0.5, 0.9, 0.99, 0.999]) from read_parquet(?) where type = ?"
        [(exact,)] = duckdb.execute(query, [str(path), layer["type"]]).fetchall()
        errors += [abs(layer["total"][f"p{name}_ns"] / ns - 1) for name, ns in zip((50, 90, 99, 999), exact)]
    print(f"{len(errors)} percentiles of `latency` are within {max(errors):.2%} of DuckDB's exact ones")


if __name__ == "__main__":
    main(*sys.argv[1:])

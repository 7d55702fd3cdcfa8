"""python -m shmtrace parquet TRACE... -o FOLDER"""

import argparse
import sys
import warnings

from ._errors import DamagedTraceError, Error, UsageError
from ._parquet import write_parquet
from ._tables import COMMANDS


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m shmtrace")
    parquet = parser.add_subparsers(required=True, metavar="COMMAND").add_parser(
        "parquet",
        help="write the objects and events as Parquet",
        description="Writes FOLDER/objects.parquet and FOLDER/events.parquet. Several traces are one trace set.",
    )
    parquet.add_argument("traces", nargs="+", metavar="TRACE")
    parquet.add_argument("-o", "--output", dest="folder", required=True, metavar="FOLDER")
    parquet.add_argument("--table", dest="tables", action="append", choices=COMMANDS, help="only this table")
    parquet.add_argument("--allow-damaged", action="store_true", help="write what can be read of a damaged trace")
    parquet.add_argument("--type", help="only objects of these types")
    for names in (["-c", "--lcores"], ["-e", "--events"], ["--filter"], ["--since"], ["--until"], ["--id"], ["--ends"]):
        parquet.add_argument(*names, help="as for shmtrace")
    return parser


def main() -> int:
    options = {name: value for name, value in vars(_parser().parse_args()).items() if value is not None}
    status, messages = 0, []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            print(*write_parquet(**options), sep="\n")
        except DamagedTraceError as error:
            status, messages = 1, [str(error), "nothing was written; --allow-damaged writes what can be read"]
        except (Error, OSError) as error:
            status, messages = 2 if isinstance(error, UsageError) else 1, [str(error)]
    for message in dict.fromkeys([*(str(warning.message) for warning in caught), *messages]):
        print("shmtrace:", message, file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())

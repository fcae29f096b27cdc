"""The suite's options. Run as a script, it tells `run` what to set up, or prints the help."""

import argparse
import csv
import re
from pathlib import Path

from results import Results, saved_results

LONGEST_REQUEST = 1_000_000


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as problem:
        raise argparse.ArgumentTypeError(f"not a regular expression: {problem}") from None


def output(text: str) -> Path:
    """Checked now, so that a long run isn't lost to a typo."""
    path = Path(text)
    if path.is_dir() or not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a file in an existing folder")
    return path


def report(text: str) -> Results:
    try:
        return saved_results(Path(text))
    except (OSError, ValueError, TypeError) as problem:
        raise argparse.ArgumentTypeError(f"not a report from --json: {problem}") from None


def trace(text: str) -> list[tuple[int, int]]:
    """Each request's prompt and generated tokens."""
    try:
        with open(text, encoding="utf-8-sig", newline="") as file:
            lengths = [(int(row["ContextTokens"]), int(row["GeneratedTokens"])) for row in csv.DictReader(file)]
    except (OSError, ValueError, TypeError, KeyError, csv.Error) as problem:
        raise argparse.ArgumentTypeError(f"not CSV with ContextTokens and GeneratedTokens: {problem!r}") from None
    if not lengths or not all(0 < length <= LONGEST_REQUEST for pair in lengths for length in pair):
        raise argparse.ArgumentTypeError(f"it needs requests, with lengths from 1 to {LONGEST_REQUEST:,}")
    return lengths


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run --suite",
        description="Checks and times the library and its baselines, and compares the ratios with their targets.",
        epilog="Set UNJAG_PYTHON to an interpreter that has the peers, and --peers installs nothing.",
    )
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--peers", action="store_true", help="install and add libtorch and the Python libraries")
    group.add_argument("--scale", action="store_true", help="measure planning, streams and threads instead")
    parser.add_argument("--quick", action="store_true", help="three repetitions")
    parser.add_argument(
        "--filter", type=pattern, default="", metavar="REGEX", help="only where WORKLOAD/IMPLEMENTATION matches"
    )
    parser.add_argument("--json", type=output, metavar="FILE", help="write the results as a list")
    parser.add_argument("--since", type=report, default={}, metavar="FILE", help="compare with an earlier --json")
    parser.add_argument("--trace", type=trace, metavar="FILE.csv", help="the request lengths that serve replays")
    parser.add_argument("--plot", type=output, metavar="FILE.svg", help="draw the main workloads")
    return parser.parse_args()


if __name__ == "__main__":
    asked = parse()
    print("peers" if asked.peers else "suite", *["plot"] * bool(asked.plot))

"""Usage: csv_lengths.py NAME MAX_ROW_BYTES < CSV > JSONL

Writes each cell of one column as an object, on the line where its row starts, so that messages name the right line.
"""

import csv
import io
import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

BAD_INPUT = 3  # the exit status, with the message as the last line of output
HEADER_BYTES = 1 << 16


class BadInputError(Exception):
    pass


def places_of(name: str, cells: list[str]) -> list[int]:
    return [i for i, cell in enumerate(cells) if cell.strip().lower() == name.strip().lower()]


def width(cells: list[str]) -> int:
    """Spreadsheets add empty cells at the end."""
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1].strip()), 0)


def find_header(name: str, start: list[str]) -> tuple[str, int, list[str]]:
    """Return the delimiter, last line and cells of the fullest row that has the name, or else of the fullest row."""
    rows: list[tuple[str, int, list[str]]] = []
    for delimiter in ",;\t|":
        reader = csv.reader(start, delimiter=delimiter, skipinitialspace=True)
        rows.extend((delimiter, reader.line_num, cells) for cells in reader)
    return max(rows, key=lambda row: (bool(places_of(name, row[2])), sum(map(bool, row[2]))))


def numbered_rows(lines: Iterable[str], delimiter: str, above: int, limit: int) -> Iterator[tuple[int, list[str]]]:
    first, size = above + 1, 0

    def limited() -> Iterator[str]:
        nonlocal size
        for line in lines:
            size += len(line.encode())
            if size > limit:
                raise BadInputError(
                    f"line {first}: it is longer than the limit of {limit:,} bytes; --max-row-bytes raises that"
                )
            yield line

    reader = csv.reader(limited(), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield first, cells
            first, size = above + reader.line_num + 1, 0
    except csv.Error:
        raise BadInputError(
            f"line {first}: a quote is misplaced or not closed; "
            "a cell with a quote in it must be quoted, and that quote doubled"
        ) from None


def convert(name: str, limit: int, lines: Iterator[str]) -> Iterator[str]:
    start, size = [], 0
    while size < HEADER_BYTES and (line := next(lines, "")):
        start.append(line)
        size += len(line)
    delimiter, above, header = find_header(name, start)
    places, named = places_of(name, header), width(header)
    if len(places) > 1:
        raise BadInputError(f"it has several columns named '{name}'")
    if not places:
        names = ", ".join(f"'{' '.join(cell.split())}'" for cell in header)
        raise BadInputError(f"it has no column '{name}'; choose with --lengths among {names}")

    key, written, total = json.dumps(name), 1, 0.0
    for number, cells in numbered_rows(chain(start[above:], lines), delimiter, above, limit):
        if not (filled := width(cells)):
            continue
        # A delimiter in a cell without quotes would move the column, and a cell that is left out would too.
        if filled > len(header) or len(cells) < named:
            count = f"{len(cells)} cell{'s' * (len(cells) > 1)}"
            raise BadInputError(f"line {number}: it has {count}, but the header has {len(header)}")
        value, label = cells[places[0]], cells[0].lower()
        with suppress(ValueError):  # the reader of the JSON says what is wrong with it
            if float(value) == total > 0 and len(label) < 16 and ("total" in label or "sum" in label):
                raise BadInputError(f"line {number}: it is the total of the rows above; remove it")
            total += float(value)
        yield "\n" * (number - written) + f"{{{key}:{json.dumps(value)}}}"
        written = number


def main() -> None:
    name, limit = sys.argv[1], min(int(sys.argv[2]), sys.maxsize - 1)
    csv.field_size_limit(sys.maxsize)
    text = io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8", errors="replace", newline="")
    try:
        sys.stdout.writelines(convert(name, limit, iter(lambda: text.readline(limit + 1), "")))
    except BadInputError as fault:
        print(f"\n{fault}")
        sys.exit(BAD_INPUT)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Usage: compare.py FILE... -- COMMAND...   Feed cases to COMMAND without their answers and check what it prints."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any


def agrees(want: dict[str, Any], line: str) -> bool:
    try:
        got = json.loads(line)
    except ValueError:
        return False
    if not isinstance(got, dict) or bool(got.get("error")) != bool(want.get("error")):
        return False
    if want.get("error") and "code" not in want:
        return False  # any error would pass, even "unknown op"
    return all(got.get(key) == value for key, value in want.items() if key != "error")


def check(command: list[str], path: Path) -> tuple[int, int]:
    """Return how many of the file's cases passed and failed. A bad exit status is one more failure."""
    cases = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    wants = [case.pop("want") for case in cases]
    feed = "".join(json.dumps(case) + "\n" for case in cases)
    run = subprocess.run(command, input=feed, capture_output=True, text=True, check=False)
    lines = run.stdout.splitlines() + [""] * len(cases)
    wrong = [i for i, want in enumerate(wants) if not agrees(want, lines[i])]
    for i in wrong[:3]:
        print(f"{path}:{i + 1}: want {json.dumps(wants[i])[:200]}, got {lines[i][:200] or 'nothing'}")
    if run.returncode:
        print(f"{path}: exit status {run.returncode}: {run.stderr[-2000:]}")
    return len(cases) - len(wrong), len(wrong) + bool(run.returncode)


def main() -> int:
    if "--" not in sys.argv[2:-1]:
        sys.exit(__doc__)
    split = sys.argv.index("--")
    results = [check(sys.argv[split + 1 :], Path(name)) for name in sys.argv[1:split]]
    passed, failed = map(sum, zip(*results, strict=True))
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0 or passed == 0)


if __name__ == "__main__":
    sys.exit(main())

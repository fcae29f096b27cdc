"""Usage: count.py TESTLOG.json   Total a Meson run by the cases inside its tests, and say what was skipped."""

import json
import re
import sys
from pathlib import Path

DOCTEST = re.compile(r"^\[doctest\] test cases: .*?(\d+) passed \| +(\d+) failed \| +(\d+) skipped", re.MULTILINE)
PLAIN = re.compile(r"^(\d+) passed, (\d+) failed(?:, (\d+) skipped)?$", re.MULTILINE)


def count(result: str, output: str) -> tuple[int, int, int]:
    """Return how many cases of one test passed, failed and were skipped."""
    if result == "SKIP":
        return 0, 0, 1
    ok = result in ("OK", "EXPECTEDFAIL")
    totals = DOCTEST.findall(output) or PLAIN.findall(output)
    if not totals:
        return int(ok), int(not ok), 0
    passed, failed, skipped = (int(number or 0) for number in totals[-1])
    # A sanitizer can fail a program after its last case, and a program with no case has shown nothing.
    return passed, max(failed, int(not ok or passed + skipped == 0)), skipped


def main() -> int:
    counts = [(0, 0, 0)]
    for line in Path(sys.argv[1]).read_text(encoding="utf-8").splitlines():
        test = json.loads(line)
        output = test.get("stdout") or ""
        counts.append(count(test["result"], output))
        if test["result"] == "SKIP":
            print(f"{test['name']}: {output.strip() or 'skipped'}")
        elif test["result"] == "OK" and counts[-1][1]:
            print(f"{test['name']}: no case ran, or one failed without failing its program")
    passed, failed, skipped = map(sum, zip(*counts, strict=True))
    print(f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else ""))
    return int(failed > 0 or passed == 0)


if __name__ == "__main__":
    sys.exit(main())

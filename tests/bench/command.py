"""What the tests of the file command share. Each is run as `TEST.py PROGRAM BUILD_DIR`."""

import json
import os
import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

PROGRAM = Path(sys.argv[1]).resolve()
BUILD = Path(sys.argv[2]).resolve()


def make_rows(count: int, longest: int) -> list[list[int]]:
    """Rows of random lengths, of which the last is the longest."""
    draw = random.Random(count)
    lengths = [*(draw.randint(1, longest) for _ in range(count - 1)), longest]
    return [[draw.randrange(1, 30000) for _ in range(length)] for length in lengths]


def json_lines(rows: list[list[int]], field: str = "input_ids") -> str:
    return "".join(json.dumps({field: row}) + "\n" for row in rows)


class CommandTest(unittest.TestCase):
    """Runs the program in an empty folder, without timing unless asked."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def save(self, content: str | bytes, name: str = "rows.jsonl") -> str:
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def call(self, *arguments: str, seconds: str = "0", **options: Any) -> subprocess.CompletedProcess[str]:
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        return subprocess.run(
            [PROGRAM, "--seconds", seconds, *arguments],
            cwd=self.folder,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            check=False,
            **options,
        )

    def output(self, *arguments: str, **options: Any) -> str:
        done = self.call(*arguments, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def results(self, *arguments: str, **options: Any) -> Any:
        return json.loads(self.output(*arguments, "--json", "-", **options))

    def assert_refused(self, message: str, *arguments: str, **options: Any) -> None:
        """It fails with the message, and leaves no report and no file."""
        before = {name: (self.folder / name).read_bytes() for name in os.listdir(self.folder)}
        done = self.call(*arguments, **options)
        self.assertIn(done.returncode, (1, 2))
        self.assertIn(message, done.stderr)
        self.assertLess(len(done.stderr), 1000)
        self.assertEqual(done.stdout, "")
        self.assertEqual({name: (self.folder / name).read_bytes() for name in os.listdir(self.folder)}, before)


def main() -> None:
    outcome = unittest.main(argv=sys.argv[:1], exit=False).result
    failed = len({getattr(case, "test_case", case) for case, _ in outcome.failures + outcome.errors})
    print(f"{outcome.testsRun - failed} passed, {failed} failed")
    sys.exit(failed > 0)

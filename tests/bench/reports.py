"""The figures against plain arithmetic, the options, and the files that the command writes."""

import functools
import json
import math
import os
import resource
import signal
import subprocess
import time
from xml.etree import ElementTree

from command import PROGRAM, CommandTest, json_lines, main, make_rows

ROWS = make_rows(100, 50)
LENGTHS = [len(row) for row in ROWS]


def cells(lengths: list[int], batch_size: int) -> int:
    batches = [lengths[first : first + batch_size] for first in range(0, len(lengths), batch_size)]
    return sum(len(batch) * max(batch) for batch in batches)


@functools.cache
def least_cells(rising: tuple[int, ...], widths: int) -> float:
    if not rising or not widths:
        return math.inf if rising else 0
    return min(least_cells(rising[:i], widths - 1) + (len(rising) - i) * rising[-1] for i in range(len(rising)))


def allow_only_small_files() -> None:
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))


class Reports(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        self.file = self.save(json_lines(ROWS))

    def test_totals_and_first_batch(self) -> None:
        text = self.output(self.file)
        self.assertIn(f"100 rows, {sum(LENGTHS):,} tokens", text)
        self.assertIn(f"{sum(LENGTHS):,} tokens in {cells(LENGTHS, 32):,} cells", text)
        self.assertIn(f"input_ids: int64 [32, {max(LENGTHS[:32])}]\n  [[{ROWS[0][0]}, ", text)

    def test_figures_follow_the_options(self) -> None:
        found = self.results(self.file, "--batch-size", "10", "--max-length", "40", "--budget", "200")
        kept = [min(length, 40) for length in LENGTHS]
        by_name = {one["name"]: one for one in found["strategies"]}
        self.assertEqual(found["rows_cut"], sum(length > 40 for length in LENGTHS))
        self.assertEqual(by_name["arrival"]["cells"], cells(kept, 10))
        self.assertEqual(by_name["optimal"]["cells"], cells(sorted(kept), 10))
        self.assertEqual(by_name["buckets"]["cells"], least_cells(tuple(sorted(kept)), 8))
        self.assertEqual(by_name["flat"]["cells"], sum(kept))
        self.assertLessEqual(math.ceil(sum(kept) / 40), by_name["tightest"]["packs"])
        self.assertLessEqual(by_name["tightest"]["packs"], by_name["packed"]["packs"])
        for name in ("budget", "packed", "tightest", "flat"):
            self.assertLessEqual(by_name[name]["cells"], 200 * by_name[name]["batches"])
        for one in by_name.values():
            self.assertEqual(one["tokens_cut"], sum(LENGTHS) - sum(kept))
            self.assertAlmostEqual(one["padding"], 1 - sum(kept) / one["cells"])
        padded = [one["cells"] for one in by_name.values() if not one["shares_rows"]]
        self.assertEqual(by_name[found["best"]]["cells"], min(padded))

    def test_extreme_options(self) -> None:
        for option, value in (("--batch-size", "1"), ("--max-length", "1"), ("--budget", "50")):
            for extreme in (value, "2147483647"):
                self.assertEqual(self.results(self.file, option, extreme)["tokens"], sum(LENGTHS))

    def test_the_code_shown(self) -> None:
        found = self.results(self.file)
        for one in found["strategies"]:
            self.assertIn(one["code"], self.output(self.file, "--code", one["name"]))
            self.assertEqual(one["code"] in self.output(self.file), one["name"] == found["best"])

    def test_timing_is_reported(self) -> None:
        text = self.output(self.file, "--json", "out.json", seconds="0.001")
        self.assertRegex(text, r"unjag runs at [\d.]+ times the hand loop's speed")
        found = json.loads((self.folder / "out.json").read_text("utf-8"))
        self.assertGreater(found["hand_loop_seconds"], 0)
        for one in found["strategies"]:
            self.assertGreater(min(one["plan_seconds"], one["collate_seconds"]), 0)

    def test_help_and_mistaken_options(self) -> None:
        self.assertIn("--max-length", self.output("--help"))
        for option in ("--batch-size", "--budget", "--max-length"):
            for value in ("0", "-1", "1.5", "many", "99999999999", ""):
                with self.subTest(option, value=value):
                    self.assert_refused(option, self.file, option, value)
        self.assert_refused("--code", self.file, "--code", "magic")
        self.assert_refused("--fields", self.file, "--fields")
        self.assert_refused("a row of 50 tokens doesn't fit a budget of 49", self.file, "--budget", "49")

    def test_a_batch_far_larger_than_the_file_is_refused(self) -> None:
        name = self.save(json.dumps([[1] * 10000, *[[1]] * 9999]))
        self.assert_refused("100,000,000 cells", name, "--batch-size", "10000")

    def test_names_stay_text_in_the_chart(self) -> None:
        field = "</text><script>&amp;'\"]]>"
        name = self.save(json_lines(ROWS, field), os.fsdecode(b"<a>&\x01\xff\xef\xbf\xbf.jsonl"))
        found = self.results(name, "--field", field, "--plot", "out.svg", "--max-length", "40")
        chart = ElementTree.parse(self.folder / "out.svg").getroot()
        self.assertEqual({element.tag.split("}")[1] for element in chart.iter()}, {"svg", "rect", "text"})
        text = "".join(chart.itertext())
        for words in (field, "<a>&?\ufffd?.jsonl", "cut at 40"):
            self.assertIn(words, text)
        for one in found["strategies"]:
            self.assertIn(f"{one['padding']:.1%} in {one['batches']} batch", text)

    def test_files_are_written_whole_or_not_at_all(self) -> None:
        for option in ("--json", "--plot"):
            old = self.save("old", "out")
            self.assert_refused("can't write 'out'", self.file, option, old, preexec_fn=allow_only_small_files)
            self.assert_refused("can't write 'absent/out'", self.file, option, "absent/out")
            self.assert_refused("must name a file", self.file, option, ".")
            self.assert_refused("would be overwritten", self.file, option, "./" + self.file)
            self.output(self.file, option, old)
            self.assertIn("optimal", (self.folder / old).read_text("utf-8"))
        self.assert_refused("would be overwritten", self.file, "--json", "new", "--plot", "new")
        with (self.folder / self.file).open("rb") as file:
            self.assert_refused("would be overwritten", "-", "--json", self.file, stdin=file)

    def test_a_slow_read_shows_progress(self) -> None:
        pipe = subprocess.PIPE
        with subprocess.Popen([PROGRAM, "-", "--seconds", "0"], stdin=pipe, stdout=pipe, stderr=pipe) as process:
            assert process.stdin
            process.stdin.write(b"[1]" + b" " * 200_000)  # more than a pipe holds, so the reading has begun
            process.stdin.flush()
            time.sleep(1.1)
            self.assertIn(b"Read 1 row and 1 token...", process.communicate()[1])


main()

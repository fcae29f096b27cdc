"""Files as people save them give the same result; faulty ones are refused with their line."""

import gzip
import json
import os
from math import inf, nan

from command import CommandTest, json_lines, main, make_rows

ROWS = [[101, 12, 102], [], [0, 2147483647], [7]]
PLAIN = json_lines(ROWS)
OBJECTS = [{"input_ids": row} for row in ROWS]
EXTRAS = {"text": 'é "[1]\n', "score": -0.5, "meta": {"input_ids": [None, {"a": []}]}, "tags": [[1], None, True]}

SAME = {
    "byte-order mark": "\ufeff" + PLAIN,
    "joined files with byte-order marks": "\ufeff" + json_lines(ROWS[:2]) + "\ufeff" + json_lines(ROWS[2:]),
    "CRLF": PLAIN.replace("\n", "\r\n"),
    "CR": PLAIN.replace("\n", "\r"),
    "blank lines": "\n" + PLAIN.replace("\n", " \n\t\n\n"),
    "no final newline": PLAIN.rstrip(),
    "keys before": "\n".join(json.dumps(EXTRAS | row, ensure_ascii=False) for row in OBJECTS),
    "keys after": "\n".join(json.dumps(row | EXTRAS) for row in OBJECTS),
    "NaN and Infinity": "\n".join(json.dumps(row | {"scores": [nan, inf, -inf], "loss": nan}) for row in OBJECTS),
    "a whole surrogate pair": "\n".join(json.dumps(row | {"text": "\U0001f600"}) for row in OBJECTS),
    "bare arrays": "\n".join(map(json.dumps, ROWS)),
    "both kinds of row": "\n".join(map(json.dumps, [*ROWS[:2], *OBJECTS[2:]])),
    "array of objects on a line": json.dumps([row | EXTRAS for row in OBJECTS]),
    "array of arrays on a line": json.dumps(ROWS),
    "indented array": "\ufeff" + json.dumps(OBJECTS, indent=2) + "\n",
    "indented objects": "\n".join(json.dumps(row, indent=2) for row in OBJECTS),
    "whole numbers as floats": PLAIN.replace("12,", "12.0,").replace("101", "1.01e2").replace("[0", "[-0.0"),
}

# Each stands on line 3 of a good file.
FAULTS = {
    '{"input_ids": [1, null]}': "item 2 of field 'input_ids' is null, not a token id",
    "[1, 2, null]": "item 3 of the row is null",
    '{"input_ids": null}': "field 'input_ids' is null, not a list",
    "null": "the row is null",
    "12": "the row is a number",
    '{"input_ids": "1 2"}': "field 'input_ids' is a string",
    '{"input_ids": {"a": 1}}': "field 'input_ids' is an object",
    '["12"]': "item 1 of the row is a string",
    "[true]": "item 1 of the row is true",
    "[[1], [2]]": "item 1 of the row is a list",
    "[-1]": "item 1 of the row is -1, out of range",
    "[2147483648]": "item 1 of the row is 2147483648, out of range",
    "[18446744073709551617]": "item 1 of the row is 18446744073709551617, out of range",
    "[1e999]": "malformed JSON at column 7: Number too big",
    "[NaN]": "item 1 of the row is NaN, not a whole number",
    "[-Infinity]": "item 1 of the row is -Infinity, out of range",
    '{"text": "\\ud83d", "input_ids": [1]}': "malformed JSON at column 16: a text has half a surrogate pair",
    '{"input_ids": 12}': "field 'input_ids' is a number, not a list of token ids; if it is a length, give --lengths",
    "[12.5]": "item 1 of the row is 12.5, not a whole number",
    '{"input_ids": [1], "input_ids": [2]}': "field 'input_ids' appears twice",
    '{"text": "a", "ids": {"x": 1}}': "there is no field 'input_ids'; choose with --field among 'text', 'ids'\n",
    '{"\\u001b[2J": 1}': "there is no field 'input_ids'; choose with --field among '?[2J'",
    "{}": "there is no field 'input_ids'; the row has no fields",
    '{"input_ids": [1, 2,]}': "malformed JSON at column 21: unexpected ']'; JSON allows no comma before it",
    '{"input_ids": [1],}': "malformed JSON at column 19: unexpected '}'; JSON allows no comma before it",
    '{"input_ids": [1, 2]': "malformed JSON",
    '{"text": "open': "malformed JSON",
    "{'input_ids': [1]}": "malformed JSON at column 2",
    "[1] x": "malformed JSON at column 5: unexpected 'x'",
    "# a comment": "malformed JSON at column 1: unexpected '#'; JSON has no comments",
    "\0": "malformed JSON",
    '{"a": ' + "[" * 100000: "it nests deeper than the limit of 64 levels",
}


class Reading(CommandTest):
    def test_every_form_gives_the_same_report(self) -> None:
        expected = self.output(self.save(PLAIN))
        self.assertIn("4 rows, 6 tokens", expected)
        self.assertIn("[[101, 12, 102],\n   [0, 0, 0],\n   [0, 2147483647, 0],\n   [7, 0, 0]]", expected)
        for form, content in SAME.items():
            with self.subTest(form):
                self.assertEqual(self.output(self.save(content)), expected)

    def test_a_first_array_is_a_row_unless_rows_open_in_it(self) -> None:
        for content, rows in (("[1, 2, 3]", 1), ("[]\n[1, 2, 3]", 2), ("[[], [1], [2, 3]]", 3)):
            found = self.results(self.save(content))
            self.assertEqual((found["rows"], found["tokens"]), (rows, 3))
        self.assert_refused("line 2: more follows the array of rows", self.save("[[1], [2]]\n[3]"))
        self.assert_refused("line 1: item 2 of the row is a list", self.save("[1, [2]]"))

    def test_a_fault_names_its_line(self) -> None:
        for line, message in FAULTS.items():
            for newline in ("\n", "\r\n"):
                with self.subTest(line[:40], newline=newline):
                    name = self.save(newline.join(["[1]", "", line, '{"input_ids": [2]}', ""]))
                    self.assert_refused(f"rows.jsonl: line 3: {message}", name, "--json", "out.json")

    def test_a_fault_in_an_indented_row_names_both_lines(self) -> None:
        name = self.save(json.dumps([[1], [2, 3, -4]], indent=2))
        self.assert_refused("line 5: item 3 of the row is -4, out of range: ids run from 0 to 2147483647", name)
        self.assert_refused("(seen on line 8)", name)

    def test_a_file_that_stops_short_is_refused(self) -> None:
        self.assert_refused("line 4: malformed JSON", self.save(PLAIN[:-3] + "\n\n"))
        self.assert_refused("line 2: malformed JSON", self.save("[[1],\n[2]\n"))

    def test_other_files_are_named_for_what_they_are(self) -> None:
        self.assert_refused("it has no rows", self.save(""))
        self.assert_refused("it has no rows", self.save("\ufeff\r\n"))
        self.assert_refused("it has no tokens", self.save("[]\n[]\n"))
        self.assert_refused("it is UTF-16", self.save(PLAIN.encode("utf-16")))
        self.assert_refused("it is in a Markdown fence", self.save(f"```json\n{PLAIN}```\n"))
        self.assert_refused("it is compressed", self.save(gzip.compress(PLAIN.encode())))
        for table in ("time,n\n1,2\n", '\ufeff"time";"n"\r\n1;2\r\n', "12\n7\n"):
            self.assert_refused("in CSV or TSV, give --lengths NAME", self.save(table))
        self.assert_refused("absent.jsonl: No such file", "absent.jsonl")
        self.assert_refused("it is a folder", ".")

    def test_the_size_limit_is_for_each_row(self) -> None:
        row = "[" + "1," * 48 + "22]"
        for content in ("\n".join([row] * 1000), "[" + ",".join([row] * 1000) + "]"):
            self.assertEqual(self.results(self.save(content), "--max-row-bytes", "100")["tokens"], 49000)
            self.assert_refused(
                "line 1: it is longer than the limit of 99 bytes", "rows.jsonl", "--max-row-bytes", "99"
            )

    def test_a_long_line_is_refused_before_its_end(self) -> None:
        with (self.folder / self.save('[1]\n{"text": "' + "a" * 1_000_000)).open("rb") as file:
            self.assert_refused("line 2: it is longer than the limit", "-", "--max-row-bytes", "1000", stdin=file)
            self.assertLess(os.lseek(file.fileno(), 0, os.SEEK_CUR), 200_000)

    def test_a_mask_takes_the_padding_out(self) -> None:
        expected = self.results(self.save(PLAIN))["strategies"]
        right = [
            {"input_ids": row + [0] * (4 - len(row)), "attention_mask": [1] * len(row) + [0] * (4 - len(row))}
            for row in ROWS
        ]
        left = [{"attention_mask": [False] + [True] * len(row), "input_ids": [9, *row], "labels": [1]} for row in ROWS]
        for rows in (left, right):
            name = self.save("\n".join(map(json.dumps, rows)))
            self.assertEqual(self.results(name)["strategies"], expected)
        self.assertIn("Used the attention_mask of 4 rows, and left out 10 cells of padding.", self.output(name))
        self.assertNotIn("Warning", self.output(name))
        self.assertIn("Warning: every row has the same length, 4.", self.output(name, "--ignore-mask"))

    def test_a_mask_goes_with_its_own_ids(self) -> None:
        row = {"input_ids": [1, 0], "attention_mask": [1, 0], "labels": [5, 6]}
        name = self.save(json.dumps(row | {"chosen_input_ids": [1, 2, 3, 0], "chosen_attention_mask": [1, 2, 2, 0]}))
        for field, tokens in (("input_ids", 1), ("labels", 2), ("chosen_input_ids", 3)):
            self.assertEqual(self.results(name, "--field", field)["tokens"], tokens)
        self.assertEqual(self.results(self.save('{"input_ids": [1, 0], "attention_mask": null}'))["tokens"], 2)

    def test_a_faulty_mask_names_its_line(self) -> None:
        masks = dict.fromkeys(
            ("[[1, 1]]", '"11"', "[1, null]", "[1, -1]", "[1, NaN]", "{}", "1"), "is not a list of 0s and 1s"
        )
        for mask, message in (masks | {"[1]": "has 1 item for 2 ids"}).items():
            name = self.save(f'[1]\n{{"attention_mask": {mask}, "input_ids": [1, 2]}}')
            self.assert_refused(f"line 2: field 'attention_mask' {message}; --ignore-mask", name)
            self.assertEqual(self.results(name, "--ignore-mask")["tokens"], 3)

    def test_another_field(self) -> None:
        self.assertEqual(self.results(self.save(json_lines(ROWS, "ids")), "--field", "ids")["tokens"], 6)

    def test_standard_input(self) -> None:
        rows = make_rows(500, 60)
        self.assertEqual(self.results("-", input=json_lines(rows))["tokens"], sum(map(len, rows)))
        self.assert_refused("standard input: line 2: ", "-", input="[1]\nnull\n")
        with (self.folder / self.save(PLAIN)).open("rb") as file:
            self.assertEqual(self.results(stdin=file)["rows"], 4)

    def test_an_idle_pipe_gives_the_sample(self) -> None:
        reading, writing = os.pipe()
        with open(reading, "rb") as idle, open(writing, "wb"):
            self.assertIn("Built-in random sample: 2,000 rows", self.output(stdin=idle))


main()

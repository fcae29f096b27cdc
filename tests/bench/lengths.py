"""A column of lengths gives the figures of rows that long, however it was saved; a faulty one names its line."""

import json
import resource

from command import CommandTest, json_lines, main

LENGTHS = [374, 0, 1020, 2]
PLAIN = "time,Tokens,note\n" + "".join(f"0.{i},{length},fine\n" for i, length in enumerate(LENGTHS))
OBJECTS = [{"meta": {"Tokens": [1]}, "Tokens": length, "note": float("nan")} for length in LENGTHS]

SAME = {
    "semicolons, with decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "tabs, with empty cells": PLAIN.replace(",", "\t\t").replace("fine", ""),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in PLAIN.splitlines()),
    "a cell of several lines": PLAIN.replace("fine", '"a, ""b"";\nc"'),
    "JSON in a cell": PLAIN.replace("fine", '"\n{""a"": 1}"'),
    "byte-order mark": "\ufeffTokens\n" + "\n".join(map(str, LENGTHS)),
    "CRLF": PLAIN.replace("\n", "\r\n"),
    "CR": PLAIN.replace("\n", "\r"),
    "blank rows": "\n" + PLAIN.replace("\n", "\n\n,,\n \n"),
    "a title": 'Tokens,,\n[draft] The "May" trace; by day, in UTC\n\n' + PLAIN,
    "a line that names the delimiter": "sep=;\n" + PLAIN.replace(",", ";"),
    "another letter case": PLAIN.upper(),
    "spaces": PLAIN.replace(",", " , "),
    "empty last columns": PLAIN.replace("\n", ",,\n"),
    "whole numbers as floats": PLAIN.replace("374", "374.0").replace("1020", "1.02E+03"),
    "JSON Lines": "\n".join(map(json.dumps, OBJECTS)),
    "JSON in another letter case": "\ufeff"
    + "\r\n".join(map(json.dumps, OBJECTS)).replace("T", "t").replace("374", '"374"'),
    "a JSON array": json.dumps(OBJECTS, indent=2),
}

# Each stands on line 4 of a good file.
CSV_FAULTS = {
    "1,,x": "'Tokens' is empty",
    **{f"1,{value},x": f"'Tokens' is '{value}', not a length" for value in ("-1", "2.5", "NaN", "12k", "1.000", "1 0")},
    '1,"1,020",x': "'Tokens' is '1,020', not a length; write a whole number from 0 up, with no separator",
    "1,4194305,x": "'Tokens' is '4194305', over the limit of 4,194,304 tokens",
    "1,99999999999999999999999,x": "'Tokens' is '99999999999999999999999', over the limit",
    "1,1,020,x": "it has 4 cells, but the header has 3",
    "Grand Total,2,": "it is the total of the rows above; remove it",
    "1,2": "it has 2 cells, but the header has 3",
    '1,2,"open': "a quote is misplaced or not closed",
    '1,2,"a"b': "a quote is misplaced or not closed",
}
JSON_FAULTS = {
    '{"Tokens": null}': "'Tokens' is null, not a length",
    '{"Tokens": [1]}': "'Tokens' is a list (for lists of ids, use --field)",
    '{"Tokens": -3}': "'Tokens' is '-3', not a length",
    '{"Tokens": 1e18}': "'Tokens' is '1e18', over the limit",
    '{"Tokens": 1, "tokens": 2}': "field 'Tokens' appears twice",
    '{"size": 1}': "there is no field 'Tokens'; choose with --lengths among 'size'",
    "[7]": "the row is a number, not an object",
    '{"Tokens": 1,}': "malformed JSON",
}


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (256 << 20, 256 << 20))


class Lengths(CommandTest):
    def refused(self, message: str, content: str | bytes) -> None:
        self.assert_refused(message, self.save(content), "--lengths", "Tokens")

    def test_every_form_gives_the_figures_of_rows_that_long(self) -> None:
        expected = self.results(self.save(json_lines([[7] * length for length in LENGTHS])))
        for form, content in (SAME | {"plain": PLAIN}).items():
            with self.subTest(form):
                found = self.results(self.save(content), "--lengths", "Tokens")
                for key in ("rows", "tokens", "lengths", "strategies"):
                    self.assertEqual(found[key], expected[key])
        self.assertIn("the ids are made up", self.output("-", "--lengths", "Tokens", input=PLAIN))

    def test_a_fault_names_its_line(self) -> None:
        for newline in ("\n", "\r\n"):
            for faults, header, good in ((CSV_FAULTS, "a,Tokens,b", "1,2,3"), (JSON_FAULTS, "", '{"Tokens": 2}')):
                for line, message in faults.items():
                    with self.subTest(line, newline=newline):
                        self.refused(f"line 4: {message}", newline.join([header, good, "", line, good, ""]))

    def test_a_file_without_the_column(self) -> None:
        self.refused("no column 'Tokens'; choose with --lengths among 'a', 'b c'", "Title\na;b c\n1;2\n")
        self.refused("several columns named 'Tokens'", "Tokens,tokens\n1,2\n")
        self.refused("line 1: malformed JSON", '# a comment\n{"Tokens": 1}\n')
        self.refused("it has no rows", "Tokens\n")
        self.refused("it has no rows", "")
        self.refused("it has no tokens", "Tokens\n0\n")
        self.refused("it is UTF-16", PLAIN.encode("utf-16"))
        self.refused("it is a workbook", b"PK\x03\x04")
        self.assert_refused("--lengths needs a FILE", "--lengths", "Tokens")
        self.assert_refused("excludes", self.save(PLAIN), "--lengths", "Tokens", "--field", "ids")

    def test_huge_lengths_are_refused_in_little_memory(self) -> None:
        # A sanitizer's shadow memory is over any such cap.
        capped = self.call("--help", preexec_fn=cap_memory).returncode == 0
        for rows, message in ((32, "134,217,728 cells, over the limit"), (2000, "line 1026: the lengths add up to")):
            name = self.save("Tokens\n" + "4194304\n" * rows)
            self.assert_refused(message, name, "--lengths", "Tokens", preexec_fn=cap_memory if capped else None)

    def test_an_early_fault_in_a_long_file(self) -> None:
        self.refused("line 2: it has 2 cells", "Tokens\n1,2\n" + "3\n" * 1_000_000)

    def test_a_name_is_taken_as_it_is(self) -> None:
        name = "-n $HOME `é` 'x\\"
        self.assertEqual(self.results(self.save(f"a,{name}\n1,2\n"), f"--lengths={name}")["tokens"], 2)

    def test_a_quote_that_never_closes_meets_the_limit_on_a_row(self) -> None:
        name = self.save('Tokens\n1\n"2\n' + "3\n" * 1000)
        self.assert_refused("line 3: it is longer than the limit", name, "--lengths", "Tokens", "--max-row-bytes", "99")


main()

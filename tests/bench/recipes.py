"""The C++ shown for each strategy compiles, and makes the batches that the report counts."""

import re
import subprocess

from command import BUILD, CommandTest, json_lines, main, make_rows
from compiler import Compiler

DRIVER = """
template <class Batch>
void count(std::uint64_t (&totals)[2], const Batch& batch) {
  totals[0] += 1;
  totals[1] += batch.cells();
}

int main() {
  const std::vector<std::vector<std::int32_t>> lists = ROWS;
  CALLS
}
"""
CALL = """{
  std::uint64_t totals[2] = {};
  NAME::for_each_batch(lists, [&](const auto& batch) { count(totals, batch); });
  std::cout << totals[0] << ' ' << totals[1] << '\\n';
}"""
INCLUDE = re.compile(r"^#include.*\n", re.MULTILINE)


class Recipes(CommandTest):
    def test_each_recipe_makes_the_reported_batches(self) -> None:
        rows = make_rows(60, 30)
        file = self.save(json_lines(rows))
        shown = self.results(file, "--batch-size", "7")["strategies"]
        # A maximum length changes every recipe in the same way, and each new kind of rows is slow to compile.
        cut = self.results(file, "--batch-size", "7", "--max-length", "20")["strategies"]
        shown += [one for one in cut if one["name"] in ("optimal", "packed")]

        includes = {line for one in shown for line in INCLUDE.findall(one["code"])}
        recipes = [f"namespace r{i} {{\n{INCLUDE.sub('', one['code'])}}}\n" for i, one in enumerate(shown)]
        calls = "".join(CALL.replace("NAME", f"r{i}") for i in range(len(shown)))
        driver = DRIVER.replace("ROWS", str(rows).replace("[", "{").replace("]", "}")).replace("CALLS", calls)
        source = self.folder / self.save("".join([*includes, *recipes, "#include <iostream>\n", driver]), "recipes.cpp")

        built = Compiler(BUILD).run(source, "-o", self.folder / "recipes")
        self.assertEqual(built.returncode, 0, built.stderr[:5000])
        made = subprocess.run(self.folder / "recipes", capture_output=True, text=True, check=True).stdout
        self.assertEqual(made.splitlines(), [f"{one['batches']} {one['cells']}" for one in shown])


main()

"""Usage: names.py ROOT   Check that each public name has hover text, a line in docs/names.md and a use in a test."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# clang-format puts each declaration of a namespace at the start of a line.
DECLARATION = re.compile(
    r"(?:enum class|class|struct|concept|using) (?:UNJAG_[A-Z]+ |\[\[\w+\]\] )?(?P<type>\w+)(?![\w<:])"
    r"|inline constexpr \S+ (?P<value>\w+)"
    r"|(?!template|static_assert|namespace|requires)[\w\[].*? (?P<function>\w+)\("
)
PREAMBLE = ("template", " ", "[[")


@dataclass(frozen=True)
class Declaration:
    name: str
    header: Path
    has_hover_text: bool


def declarations(header: Path) -> Iterator[Declaration]:
    lines = header.read_text("utf-8").splitlines()
    scopes: list[str] = []
    for number, line in enumerate(lines):
        if opened := re.match(r"(?:inline )?namespace ([\w:]+) \{$", line):
            scopes.append(opened[1])
        elif line.startswith("}  // namespace"):
            scopes.pop()
        elif scopes[:1] == ["unjag"] and "detail" not in str(scopes) and (found := DECLARATION.match(line)):
            above = next(text for text in reversed(lines[:number]) if not text.startswith(PREAMBLE))
            yield Declaration(found["type"] or found["value"] or found["function"], header, above.startswith("///"))


def words_in(paths: Iterator[Path]) -> set[str]:
    return {word for path in paths for word in re.findall(r"\w+", path.read_text("utf-8"))}


def main() -> int:
    root = Path(sys.argv[1])
    found = [one for header in sorted(root.glob("include/**/*.hpp")) for one in declarations(header)]
    names = {one.name for one in found}
    listed = set(re.findall(r"`(\w+)`", (root / "docs/names.md").read_text("utf-8").partition("\n## ")[2]))
    used = words_in(root.glob("tests/api/*.?pp")) | words_in(root.glob("tests/engines/*.?pp"))
    problems = {
        "has no hover text": names - {one.name for one in found if one.has_hover_text},
        "is not in docs/names.md": {name for name in names if name.removeprefix("try_") not in listed},
        "is in docs/names.md, but not in the library": listed - names,
        "is not used in tests/api": {name for name in names if name.removeprefix("try_") not in used},
    }
    faults = [f"{name} {problem}" for problem, wrong in problems.items() for name in sorted(wrong)]
    print(*faults, f"{len(names) - len(set().union(*problems.values()))} passed, {len(faults)} failed", sep="\n")
    return int(bool(faults) or not names)


if __name__ == "__main__":
    sys.exit(main())

"""Usage: docs.py BUILD_DIR ROOT   Check the C++ blocks and the links of ROOT/README.md and ROOT/docs/*.md.

- A block after `<!-- from: PATH -->` must be an excerpt of that tested file, apart from indentation.
- A block with `int main` is a program.
- The other blocks of a page make one program, in order. `#include` lines go first. `namespace col {...}`, namespace
  aliases and blocks after `<!-- declarations -->` go to namespace scope, and the rest into main().
- A `text` block right after one of them is what it prints, after what the blocks before it print.

Each relative link in those pages and in docs/examples/README.md must lead to a file, and its anchor to a heading.
"""

import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from compiler import UMBRELLA, Check, Compiler, run_checks

BLOCK = re.compile(
    r"(?:<!-- *(?P<mark>declarations|from: *\S+) *-->\s*?)?^ *```(?:cpp|c\+\+) *\n(?P<code>(?s:.*?))^ *```"
    r"(?:\s*```text\n(?P<printed>(?s:.*?))^```)?",
    re.MULTILINE,
)
INCLUDE = re.compile(r"^ *#include.*", re.MULTILINE)
# An alias, a namespace on one line, or one that closes at the indentation where it opened.
NAMESPACE = re.compile(r"^( *)namespace (?:\w+ = .*;.*|col \{.*\}(?: *//.*)?$|col \{(?s:.*?)^\1\}.*)", re.MULTILINE)
FENCED = re.compile(r"^ *```(?s:.*?)^ *```", re.MULTILINE)
CODE_SPAN = re.compile(r"`[^`]*`")
HEADING = re.compile(r"^#+ +(.*)", re.MULTILINE)
RELATIVE_LINK = re.compile(r"\]\((?!\w+:)(?P<file>[^)#]*)(?:#(?P<anchor>[^)]*))?\)")
# An example may name a result only to show it.
RELAXED = ["-Wno-unused-variable", "-Wno-unused-but-set-variable"]


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    mark: str
    code: str
    printed: str

    def located(self, code: str, offset: int = 0) -> str:
        """Prefix code, which starts at that offset in the block, so that messages point into the page."""
        line = self.line + self.code.count("\n", 0, offset)
        return f'#line {line} "{self.page.as_posix()}"\n{code}\n'


def read_blocks(page: Path) -> Iterator[Block]:
    text = page.read_text("utf-8")
    for match in BLOCK.finditer(text):
        line = text.count("\n", 0, match.start("code")) + 1
        yield Block(page, line, match["mark"] or "", match["code"], match["printed"] or "")


def assemble(blocks: list[Block]) -> str:
    includes, declarations, statements = "", "", ""
    for block in blocks:
        includes += "".join(block.located(match[0], match.start()) for match in INCLUDE.finditer(block.code))
        code = INCLUDE.sub(lambda match: " " * len(match[0]), block.code)
        if block.mark == "declarations":
            declarations += block.located(code)
        else:
            declarations += "".join(block.located(match[0], match.start()) for match in NAMESPACE.finditer(code))
            statements += block.located(NAMESPACE.sub(lambda match: "\n" * match[0].count("\n"), code))
    return f"{includes}{declarations}int main() {{\n{statements}}}\n"


def check_program(compiler: Compiler, precompiled: list[str], name: str, code: str, blocks: list[Block]) -> str | None:
    with tempfile.TemporaryDirectory() as scratch:
        source, program = Path(scratch, "page.cpp"), Path(scratch, "page")
        source.write_text(code, "utf-8")
        built = compiler.run(*RELAXED, *(precompiled if UMBRELLA in code else []), source, "-o", program)
        if built.returncode:
            return f"{name} does not compile:\n{built.stderr[:4000]}"
        ran = subprocess.run([program], cwd=scratch, capture_output=True, text=True, timeout=120, check=False)
    if ran.returncode:
        return f"{name} exits with status {ran.returncode}:\n{ran.stdout}{ran.stderr}"
    rest = ran.stdout
    for block in filter(lambda block: block.printed, blocks):
        _, found, rest = rest.partition(block.printed)
        if not found:
            return f"{block.page}:{block.line} doesn't print what the page shows. {name} prints:\n{ran.stdout}"
    return None


def unindented(text: str) -> str:
    return "\n" + "".join(line.strip() + "\n" for line in text.strip().splitlines())


def check_excerpt(block: Block, source: Path) -> str | None:
    if source.is_file() and unindented(block.code) in unindented(source.read_text("utf-8")):
        return None
    return f"{block.page}:{block.line} is not an excerpt of {source}"


def prose(page: Path) -> str:
    return FENCED.sub("", page.read_text("utf-8"))


def anchors(page: Path) -> set[str]:
    """Name the headings as GitHub does, which numbers those that repeat."""
    counts = Counter(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in HEADING.findall(prose(page)))
    return {f"{name}-{repeat}" if repeat else name for name, count in counts.items() for repeat in range(count)}


def check_links(page: Path) -> str | None:
    faults = []
    for link in RELATIVE_LINK.finditer(CODE_SPAN.sub("", prose(page))):
        target = page.parent / link["file"] if link["file"] else page
        if not target.exists():
            faults.append(f"{page} links to {link['file']}, which doesn't exist")
        elif link["anchor"] and target.suffix == ".md" and link["anchor"] not in anchors(target):
            faults.append(f"{page} links to #{link['anchor']}, but {target.name} has no such heading")
    return "\n".join(faults) or None


def page_checks(compiler: Compiler, precompiled: list[str], root: Path, page: Path) -> Iterator[Check]:
    check = partial(check_program, compiler, precompiled)
    fragments = []
    for block in read_blocks(page):
        if block.mark.startswith("from:"):
            yield partial(check_excerpt, block, root / block.mark.removeprefix("from:").strip())
        elif re.search(r"\bint main\b", block.code):
            yield partial(check, f"{page}:{block.line}", block.located(block.code), [block])
        else:
            fragments.append(block)
    if fragments:
        yield partial(check, str(page), assemble(fragments), fragments)


def main() -> int:
    compiler, root = Compiler(Path(sys.argv[1])), Path(sys.argv[2]).resolve()
    pages = [*root.glob("README.md"), *sorted(root.glob("docs/*.md"))]
    with tempfile.TemporaryDirectory() as scratch:
        precompiled = compiler.precompile_umbrella(Path(scratch))
        checks = [check for page in pages for check in page_checks(compiler, precompiled, root, page)]
        if checks:
            checks += [partial(check_links, page) for page in [*pages, *root.glob("docs/examples/README.md")]]
        return run_checks(checks, if_none="no page has a C++ block")


if __name__ == "__main__":
    sys.exit(main())

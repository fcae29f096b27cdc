"""What the drivers that call the compiler themselves have in common."""

import json
import os
import shlex
import subprocess
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# A check returns what went wrong, or None.
Check = Callable[[], str | None]
UMBRELLA = "#include <unjag/unjag.hpp>"


class Compiler:
    """Compiles as Meson compiles the tests of a build folder: same compiler, flags and dependencies."""

    def __init__(self, build: Path) -> None:
        commands = json.loads((build / "compile_commands.json").read_text("utf-8"))
        words = shlex.split(next(c["command"] for c in commands if c["file"].endswith("structure/version.cpp")))
        self.build = build
        # From -MD on, Meson names the files of that one object.
        self.command = [*words[: words.index("-MD")], "-fdiagnostics-color=never"]
        self.is_clang = "__clang__" in self.run("-dM", "-E", "-x", "c++", os.devnull).stdout

    def run(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*self.command, *arguments],
            cwd=self.build,
            env={**os.environ, "LC_ALL": "C"},  # plain quotes in messages
            capture_output=True,
            text=True,
            check=False,
        )

    def precompile_umbrella(self, folder: Path) -> list[str]:
        """Return the flags that load the library ready parsed. Parsing it is most of the time of a small program."""
        header = folder / "umbrella.hpp"
        header.write_text(UMBRELLA + "\n")
        # If this fails, so does every program that uses it, with the same message.
        self.run("-x", "c++-header", header, "-o", f"{header}.{'pch' if self.is_clang else 'gch'}")
        return ["-include", str(header)]


def run_checks(checks: Sequence[Check], if_none: str) -> int:
    """Run the checks on every core, print the faults and the totals, and return an exit status for Meson."""
    if not checks:
        print(f"{if_none}\n0 passed, 1 failed")
        return 1
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        faults = [fault for fault in pool.map(lambda check: check(), checks) if fault]
    for fault in faults:
        print(fault, end="\n\n")
    print(f"{len(checks) - len(faults)} passed, {len(faults)} failed")
    return int(bool(faults))

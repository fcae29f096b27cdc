"""Usage: compile_fail.py BUILD_DIR FOLDER   Check that mistakes are refused, and with the right first message.

Each FOLDER/*.cpp must compile with CASE=0. Each of its `#if CASE == n` (or `#elif`) blocks has a line
`// error: REGEX`. With that CASE the compiler must fail, and REGEX must be found in the first error, its context or
its notes. In REGEX a dot also matches a line break.
"""

import re
import sys
import tempfile
from functools import partial
from pathlib import Path

from compiler import UMBRELLA, Check, Compiler, run_checks


def first_error(compiler: Compiler, flags: list[str], path: Path, case: int) -> str | None:
    # Neither quoted source nor the file's name is kept: a pattern could match those instead of the message.
    if compiler.is_clang:
        brief = ["-ferror-limit=1", "-fno-caret-diagnostics"]
    else:
        brief = ["-fmax-errors=1", "-fno-diagnostics-show-caret"]
    # A warning is no error here, so that only what a user's build would refuse counts as refused.
    result = compiler.run(*flags, *brief, "-Wno-error", "-fsyntax-only", f"-DCASE={case}", path)
    return result.stderr.replace(str(path), "FILE") if result.returncode else None


def check_compiles(compiler: Compiler, flags: list[str], path: Path) -> str | None:
    error = first_error(compiler, flags, path, 0)
    return None if error is None else f"{path}: must compile with CASE=0:\n{error}"


def check_refused(compiler: Compiler, flags: list[str], path: Path, case: int, block: str) -> str | None:
    patterns = re.findall(r"// error: (.*\S)", block)
    if not patterns:
        return f"{path}: case {case} has no `// error: REGEX` line"
    error = first_error(compiler, flags, path, case)
    if error is None:
        return f"{path}: case {case} compiles"
    for pattern in patterns:
        if not re.search(pattern, error, re.DOTALL):
            return f"{path}: case {case}: no match for `{pattern}` in:\n{error}"
    return None


def main() -> int:
    compiler = Compiler(Path(sys.argv[1]))
    checks: list[Check] = []
    with tempfile.TemporaryDirectory() as scratch:
        precompiled = compiler.precompile_umbrella(Path(scratch))
        for path in sorted(Path(sys.argv[2]).resolve().glob("*.cpp")):
            text = path.read_text("utf-8")
            before, umbrella, _ = text.partition(UMBRELLA)
            flags = precompiled if umbrella and "#define" not in before else []
            _, *blocks = re.split(r"^\s*#\s*(?:el)?if\s+CASE\s*==\s*([1-9]\d*)\b", text, flags=re.MULTILINE)
            if not blocks:
                sys.exit(f"{path}: no `#if CASE == n` block")
            checks.append(partial(check_compiles, compiler, flags, path))
            for case, block in zip(blocks[::2], blocks[1::2], strict=True):
                checks.append(partial(check_refused, compiler, flags, path, int(case), block))
        return run_checks(checks, if_none="there is no compile-fail test")


if __name__ == "__main__":
    sys.exit(main())

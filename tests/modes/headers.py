"""Usage: headers.py BUILD_DIR INCLUDE_DIR   Check that the headers suit an engine's macros and include rules."""

import re
import sys
import tempfile
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "structure"))
from compiler import Compiler, run_checks

# Any use of one expands to a stray character.
MACROS = {"check": "(...)", "verify": "(...)", "min": "(a, b)", "max": "(a, b)", "near": "", "far": ""}
MACROS |= {"emit": "", "slots": "", "signals": "", "foreach": "(a, b)", "forever": ""}  # Qt's
WITHOUT_DEPENDENCIES = ["unjag.hpp", "batching/loader.hpp", "interop/print.hpp"]
BANNED = {"iostream", "thread", "mutex", "future"}


def compile_text(compiler, text, *flags):
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "engine.cpp")
        source.write_text(text, "utf-8")
        return compiler.run(*flags, source)


def check_macros(compiler, include):
    # The standard library comes first, since libstdc++ neither keeps nor survives `min` and `max`.
    library = "".join(header.read_text("utf-8") for header in include.rglob("*.hpp"))
    lines = sorted(set(re.findall(r"^#include <\w+>", library, re.MULTILINE)))
    lines += [f"#define {name}{parameters} @" for name, parameters in MACROS.items()]
    lines += [f"#include <unjag/{header}>" for header in WITHOUT_DEPENDENCIES]
    lines += [f"#ifndef {name}\n#error {name} is no longer defined\n#endif" for name in MACROS]
    built = compile_text(compiler, "\n".join(lines) + "\n", "-fsyntax-only")
    return f"The headers fail among an engine's macros:\n{built.stderr[:4000]}" if built.returncode else None


def check_banned(compiler):
    listed = compile_text(compiler, "#include <unjag/unjag.hpp>\n", "-M")
    included = {Path(word).name for word in listed.stdout.split()}
    if "collator.hpp" not in included:
        return f"The compiler lists no headers:\n{listed.stderr}"
    return f"unjag.hpp includes {sorted(included & BANNED)}" if included & BANNED else None


def main():
    compiler = Compiler(Path(sys.argv[1]))
    return run_checks([partial(check_macros, compiler, Path(sys.argv[2])), partial(check_banned, compiler)], "")


if __name__ == "__main__":
    sys.exit(main())

"""Usage: symbols.py PROGRAM...   Check that link order cannot choose a library function's error mode or kernels.

The linker keeps one copy of each weak symbol. So a weak function of unjag that calls one with the build in its name
(see core/build.hpp) must have the build in its own name too.
"""

import re
import subprocess
import sys

BUILD = re.compile(r"build_[01]_")
LIBRARY = re.compile(r"_ZZ*N[KRO]*5unjag")
FUNCTION = re.compile(r"^[0-9a-f]+ <(\S+)>:\n((?:.+\n)*)", re.MULTILINE)
TARGET = re.compile(r"<(_Z[^+>]*)>")


def output_of(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def callers_of_build(program):
    """The library's weak functions that refer to a symbol that depends on the build."""
    weak = set(re.findall(r" W (\S+)", output_of("nm", program)))
    for name, body in FUNCTION.findall(output_of("objdump", "--disassemble", "--no-show-raw-insn", program)):
        if name in weak and LIBRARY.match(name) and any(map(BUILD.search, TARGET.findall(body))):
            yield name


def main():
    callers = {name for program in sys.argv[1:] for name in callers_of_build(program)}
    faults = sorted(name for name in callers if not BUILD.search(name))
    for name in faults:
        print("Depends on the build, but its symbol doesn't:", output_of("c++filt", name))
    print(f"{len(callers) - len(faults)} passed, {len(faults)} failed")
    return int(bool(faults) or not callers)


if __name__ == "__main__":
    sys.exit(main())

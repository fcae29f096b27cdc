"""Usage: debugger.py PRINTERS PROGRAM   Check that gdb prints the program's variables as it says, from a core file.

Nothing runs in a core file, so the printers can't be calling into the program. An expected text that starts with a star
need only end the one that gdb gives.
"""

import shutil
import subprocess
import sys
import tempfile


def gdb(files: list[str], *commands: str) -> str:
    steps = [word for command in commands for word in ("-ex", command)]
    call = ["gdb", "-batch", "-nx", "-iex", "set auto-load off", *steps, *files]
    return subprocess.run(call, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False).stdout


def sections(text: str) -> dict[str, str]:
    return {name: rest.strip() for name, _, rest in (part.partition("\n") for part in f"\n{text}".split("\n@")[1:])}


def skip(reason: str) -> int:
    print(f"skipped: {reason}")
    return 77


def main() -> int:
    printers, program = sys.argv[1:]
    if not shutil.which("gdb") or "True" not in gdb([], "python import sys; print(sys.version_info >= (3, 10))"):
        return skip("there is no gdb with Python 3.10 or later")
    expected = sections(subprocess.run([program], capture_output=True, text=True, check=True).stdout)
    with tempfile.TemporaryDirectory() as folder:
        log = gdb([program], "break stop_here", "run", f"generate-core-file {folder}/core")
        if "ptrace" in log and "Saved corefile" not in log:
            return skip("gdb may not trace a program here")
        shows = [command for name in expected for command in (f"echo \\n@{name}\\n", f"output {name}")]
        log = gdb([program, f"{folder}/core"], f"source {printers}", "up", *shows)
    shown = sections(log)
    failed = 0
    for name, text in expected.items():
        actual = shown.get(name, log)
        if not (actual.endswith(text[1:]) if text.startswith("*") else actual == text):
            print(f"{name}: expected\n{text}\nbut gdb printed\n{actual}")
            failed += 1
    print(f"{len(expected) - failed} passed, {failed} failed")
    return int(failed > 0 or not expected)


if __name__ == "__main__":
    sys.exit(main())

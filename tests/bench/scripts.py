"""The scripts work with conda alone, with a $CXX of several words, and with macOS's bash 3.2."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from command import CommandTest, main

ROOT = Path(__file__).resolve().parents[2]
BASH = os.environ.get("UNJAG_BASH", "/bin/bash")
NOT_ON_MACOS = re.compile(
    r"mapfile|readarray|(declare|local) -[Ang]|\[\[ -v |\$\{\w+(,,|\^\^)|&>>|\|& |sed -[ui]|basename --|readlink -f"
)


class Scripts(CommandTest):
    def shell(self, script: str, **variables: str) -> str:
        shutil.copytree(ROOT / "tests/setup", self.folder / "tests/setup", dirs_exist_ok=True)
        start = 'set -euo pipefail; for name in dependencies meson steps; do source "tests/setup/$name.sh"; done\n'
        done = subprocess.run(
            [BASH, "-c", start + script],
            cwd=self.folder,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual((done.returncode, done.stderr), (0, ""), done.stdout)
        return done.stdout

    def test_conda_and_apt_each_have_every_dependency(self) -> None:
        for row in self.shell('echo "$dependency_table"').strip().splitlines():
            self.assertRegex(row, r"^\S+ +\S+ +\S+( +\S+=\S+)+$")

    def test_conda_is_enough(self) -> None:
        mocks = 'micromamba() { mkdir -p "$5"; }; apt_install() { exit 1; }; is_installed() { false; }\n'
        self.assertIn("rapidjson=", self.shell(mocks + "use_dependencies auto RapidJSON"))
        self.assertNotIn("Installing", self.shell(mocks + "use_dependencies auto RapidJSON"))

    def test_a_compiler_of_several_words(self) -> None:
        (self.folder / "made").mkdir()
        self.save("", "made/up.h")
        script = 'dependency_table="made made/up.h"; use_compiler; is_installed made'
        self.shell(script, CXX=f"env {os.environ.get('CXX', 'c++')} -I.")

    def test_a_step_is_shown_and_counted(self) -> None:
        output = self.shell("step one printf ' a\\\\b\\n2 passed, 0 failed'; finish_steps")
        self.assertIn(" |  a\\b\n | 2 passed, 0 failed\n", output)
        self.assertTrue(output.endswith("\n2 passed, 0 failed\n"))

    def test_nothing_that_macos_lacks(self) -> None:
        for pattern in ("bench/**/run", "bench/**/*.sh", "tests/run", "tests/setup/*.sh", "tests/[cef]*/run"):
            for path in ROOT.glob(pattern):
                self.assertIsNone(NOT_ON_MACOS.search(path.read_text("utf-8")), path)


main()

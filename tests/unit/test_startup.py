"""A module tunes its own interpreter. What it imports from the payload must then be the same, and compiled once."""

import subprocess
import sys
import zipfile

from support.fleet import REPOSITORY

PROGRAM = """
import builtins, runpy, sys
compiled, real = [], builtins.compile
builtins.compile = lambda source, path, *rest, **more: compiled.append(path) or real(source, path, *rest, **more)
if sys.argv[2] == "tuned":
    runpy.run_path(sys.argv[3])["quicken"]()
sys.path.insert(0, sys.argv[1])
import package.part
print(package.__file__, package.part.__file__, package.part.VALUE)
print(compiled.count(package.part.__file__))
"""


def test_a_tuned_import_gives_the_same_module_and_compiles_it_once(tmp_path):
    with zipfile.ZipFile(tmp_path / "payload.zip", "w") as payload:
        payload.writestr("package/__init__.py", "")
        payload.writestr("package/part.py", "VALUE = 7")

    def run(how):
        arguments = [tmp_path / "payload.zip", how, REPOSITORY / "plugins/module_utils/_startup.py"]
        return subprocess.check_output([sys.executable, "-c", PROGRAM, *arguments], text=True).splitlines()

    plain, tuned = run("plain"), run("tuned")
    assert tuned == [plain[0], "1"] and plain[0].endswith("payload.zip/package/part.py 7")

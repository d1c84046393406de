"""A get-pip.py for ansible-test's cache, which installs pip with the copy that Python bundles."""

import ensurepip
import pathlib
import subprocess
import sys

wheel = next((pathlib.Path(ensurepip.__file__).parent / "_bundled").glob("pip-*.whl"))
arguments = [word for word in sys.argv[1:] if word not in ("--no-setuptools", "--no-wheel")]
sys.exit(subprocess.call([sys.executable, f"{wheel}/pip", "install", *arguments]))

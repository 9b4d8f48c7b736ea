"""The version, which the engine has whether or not the package is installed."""

import subprocess

from tightfit.engine import engine_path

__version__ = subprocess.check_output([engine_path(), "--version"], text=True).split()[-1]

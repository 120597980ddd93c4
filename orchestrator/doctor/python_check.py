"""Prints what functions would lack under this interpreter, and exits 3 if anything.

An old Python must be able to run this far enough to say that it is old.
"""

import importlib
import sys

sys.path = [folder for folder in sys.path if folder]  # Not the current folder, as in a job.
VERSION = tuple(sys.version_info[:3])
missing = ["Python 3.10 or later"] if VERSION < (3, 10) else []
for name in ("cloudpickle", "pandas", "pyarrow"):
    try:
        importlib.import_module(name)
    except ImportError:
        missing.append(name)

print(sys.executable, "is", ".".join(map(str, VERSION)), end="")
print(", and lacks " + ", ".join(missing) if missing else ", with cloudpickle, pandas and pyarrow")
sys.exit(3 if missing else 0)

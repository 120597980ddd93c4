"""python -m bench.peers PEER TABLE: runs the pickled job on stdin, and prints its seconds.

The clock starts after the interpreter and the peer's library have loaded.
"""

import importlib
import pickle
import resource
import sys
import time
from pathlib import Path


class HidePandas:
    """PyArrow loads pandas if it can, which the job does not need and would count as its memory."""

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


sys.meta_path.insert(0, HidePandas())
peer = importlib.import_module(f"bench.peers.{sys.argv[1]}_peer")
job = pickle.load(sys.stdin.buffer)

# The peers keep a file open for each partition.
_, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

start = time.perf_counter()
peer.ingest(job, Path(sys.argv[2]))
print(time.perf_counter() - start)

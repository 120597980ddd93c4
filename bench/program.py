"""Where the program is, and what it needs to run here."""

import os
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
FAIRWAY = REPOSITORY / os.environ.get("FAIRWAY_BUILD", "build") / "bin" / "fairway"
MPI_AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}

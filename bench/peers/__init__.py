"""The peers' jobs. Each module has ingest(job, table), and imports only its own library."""

import zipfile
from pathlib import Path

from bench.job import Job


def unzipped(job: Job, table: Path) -> list[Path]:
    """The input for a tool that reads no zips: their members, unpacked beside the table."""
    if job.files[0].suffix != ".zip":
        return job.files
    files = []
    for path in job.files:
        with zipfile.ZipFile(path) as archive:
            files += [Path(archive.extract(name, table.parent)) for name in archive.namelist()]
    return files


def require(passed: bool) -> None:
    if not passed:
        raise SystemExit("a validation failed")

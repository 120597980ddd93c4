import functools
import json
import math
import os
import pickle
from pathlib import Path
from typing import Any

import cloudpickle
import pandas as pd
import pyarrow as pa

from fairway import _outcomes, _program
from fairway._errors import FairwayError, TaskError

INDEX_FILE = "index.pickle"


class Pool:
    """The tasks of one call of submit(), which go on without this interpreter.

    Pool(id) opens them again, from the folder where they were submitted or the one given as
    `project`. It follows retries, so the id stays good. A Slurm job's id serves too.
    """

    def __init__(self, id: str | int, project: str | os.PathLike[str] = ".") -> None:
        self.project = Path(project).absolute()
        self.id: str = self._status_of(str(id))["run"]

    def __repr__(self) -> str:
        return f"fairway.Pool({self.id!r})"

    def _status_of(self, run: str) -> dict[str, Any]:
        status: dict[str, Any] = json.loads(_program.ask(["status", "--json", run], self.project))
        return status

    def _fetch(self, view: str) -> pa.Table:
        return _program.fetch(["results", self.id], view, self.project)

    def _summary(self, name: str) -> Any:
        return self._fetch("summary")[name][0].as_py()

    def _index_path(self) -> Path:
        return self.project / ".fairway" / "runs" / self.id / INDEX_FILE

    def _keep_index(self, index: pd.Index | None) -> None:
        self._index_path().write_bytes(cloudpickle.dumps(index))

    @functools.cached_property
    def _index(self) -> pd.Index | None:
        path = self._index_path()
        return pickle.loads(path.read_bytes()) if path.exists() else None

    def _frame(self, tasks: pa.Table, *columns: str) -> pd.DataFrame:
        return tasks.select(columns).to_pandas().set_axis(_outcomes.labels_of(tasks, self._index))

    def status(self) -> dict[str, Any]:
        """What `fairway status --json` prints: state, tasks, workers and more."""
        return self._status_of(self._summary("run"))

    def done(self) -> bool:
        """Whether the run has ended, in whatever way."""
        return self.status()["state"] not in ("pending", "running")

    def wait(self, timeout: float | None = None) -> bool:
        """Returns done(), once that is true or after `timeout` seconds, rounded up."""
        if timeout is None or timeout > 0:
            limit = _program.flags(timeout=timeout and math.ceil(timeout))
            _program.run(["wait", self._summary("run"), *limit], self.project)
        return self.done()

    def results(self) -> pd.DataFrame:
        """The values of the tasks that have succeeded so far."""
        tasks = self._fetch("pickles")
        return _outcomes.results_of(tasks.filter(tasks["error"].is_null()), self._index, False)

    def collect(self, ignore_exceptions: bool = False) -> pd.DataFrame:
        """Waits, and returns what submit() would have."""
        self.wait()
        tasks = self._fetch("pickles")
        if len(tasks) != self._summary("tasks"):
            message = (self.status()["error"] or {}).get("message")
            raise FairwayError(f"{message}\nresults() gives what has finished; retry() goes on")
        if not ignore_exceptions:
            _outcomes.raise_first_error(tasks, self._index)
        return _outcomes.results_of(tasks, self._index, ignore_exceptions)

    def times(self) -> pd.Series:
        """The seconds of each finished task's last attempt."""
        return self._frame(self._fetch("tasks"), "seconds")["seconds"]

    def total_time(self) -> float:
        """Seconds of wall time, summed over the run and its retries."""
        return float(self._summary("wall_seconds"))

    def cpu_time(self) -> float:
        """Seconds of CPU time, summed over every attempt of every task."""
        return float(self._summary("cpu_seconds"))

    def errors(self) -> pd.DataFrame:
        """A row for each failed task."""
        failures = _outcomes.failures_of(self._fetch("tasks"))
        return self._frame(failures, "error", "traceback", "attempts")

    def first_error(self) -> TaskError | None:
        """By input order."""
        return _outcomes.first_error_of(self._fetch("tasks"), self._index)

    def logs(self) -> pd.DataFrame:
        """A row for each attempt, with what it printed."""
        return self._frame(self._fetch("logs"), "attempt", "stdout", "stderr", "error")

    def retry(
        self, *, max_retry: int | None = None, timeout: float | None = None, **sizes: Any
    ) -> "Pool":
        """Starts the failed and unfinished tasks again, where they ran before, and returns self."""
        words = _program.flags(max_retry=max_retry, timeout=timeout) + _program.take_sizes(sizes)
        if sizes:
            raise TypeError(f"retry() takes no {', '.join(sizes)}")
        run = _program.ask(["retry", self.id, "--no-collect", *words], self.project, relays=True)
        Pool(run, self.project)._keep_index(self._index)
        return self

    def cancel(self) -> None:
        """Stops the run, and keeps what has finished."""
        _program.ask(["cancel", self._summary("run")], self.project)

"""Runs Python functions in parallel, here or under Slurm, with the fairway program on PATH."""

from fairway._apply import Drawn, do_eval, group_apply, index_apply, row_apply, table_apply
from fairway._errors import FairwayError, TaskError
from fairway._pool import Pool
from fairway._submit import submit

__all__ = [
    "Drawn",
    "FairwayError",
    "Pool",
    "TaskError",
    "do_eval",
    "group_apply",
    "index_apply",
    "row_apply",
    "submit",
    "table_apply",
]

"""The table of workloads. To add one, add a row."""

from dataclasses import dataclass
from pathlib import Path

from bench import shapes
from bench.datasets import Dataset, generate
from bench.job import GROUP, Checks, Job

PEERS = ("duckdb", "polars", "pyarrow")


@dataclass(frozen=True)
class Workload:
    name: str
    about: str
    dataset: Dataset
    partition_by: str = GROUP
    format: str = "parquet"
    compression: str = "snappy"
    checks: Checks | None = None
    peers: tuple[str, ...] = PEERS

    def job(self, seed: int, scale: float, cache: Path) -> Job:
        """Generates the input, unless the cache has it."""
        dataset = self.dataset.scaled(scale)
        return Job(
            files=sorted(generate(dataset, seed, cache).iterdir()),
            rows=dataset.files * dataset.rows,
            separator=dataset.separator,
            widths=dataset.widths,
            quoted_newlines=dataset.quote_all_text,
            late_types=dataset.widens is not None,
            text_columns=("zip",) if dataset.shape in (shapes.claims, shapes.hot_claims) else (),
            partition_by=self.partition_by,
            format=self.format,
            compression=self.compression,
            checks=self.checks,
        )


CLAIMS = Dataset("claims", shapes.claims, 8, 530_000)
CLAIM_CHECKS = Checks(
    not_null="member",
    unique="id",
    ranged="billed",
    bounds=(0, 10_000_000),
    listed="region",
    allowed=tuple(f"R{i:03}" for i in range(shapes.REGIONS)),
    patterned="diagnosis",
    pattern=r"[A-Z][0-9]{2}\.[0-9]",
)

# fmt: off
MAIN = [
    Workload("claims", "8 CSVs of ids, dates, amounts, codes, names and addresses", CLAIMS),
    Workload("skewed", "claims, partitioned by 200 Zipf-distributed values", CLAIMS,
             partition_by="region"),
    Workload("voters", "4 TSVs of 300 columns, half the cells empty",
             Dataset("voters", shapes.voters, 4, 104_000, "tsv")),
    Workload("quoted", "one CSV, all text quoted, with newlines and doubled quotes",
             Dataset("quoted", shapes.reviews, 1, 1_940_000, quote_all_text=True)),
    Workload("gzip", "4 gzipped CSVs of claims",
             Dataset("gzip", shapes.claims, 4, 530_000, "csv.gz")),
    Workload("small", "4,000 CSVs of 150 claims",
             Dataset("small", shapes.claims, 4000, 150, grows="files")),
    Workload("fixed", "4 fixed-width files of 40 declared integers",
             Dataset("fixed", shapes.census, 4, 667_000, "dat", widths=shapes.CENSUS_WIDTHS),
             peers=("duckdb", "polars")),
]
WIDE = [
    Workload("longtext", "free text of about 400 words a row",
             Dataset("longtext", shapes.notes, 4, 35_000)),
    Workload("unicode", "accented, Cyrillic and Chinese text",
             Dataset("unicode", shapes.multilingual, 4, 500_000)),
    Workload("doubles", "10 columns of doubles with up to 17 digits",
             Dataset("doubles", shapes.measurements, 4, 450_000)),
    Workload("columns2000", "2,000 columns",
             Dataset("columns2000", shapes.survey, 4, 9_000)),
    Workload("hugegzip", "claims in one gzip file",
             Dataset("hugegzip", shapes.claims, 1, 4_240_000, "csv.gz")),
    Workload("hugezip", "claims in one zip member",
             Dataset("hugezip", shapes.claims, 1, 4_240_000, "zip")),
    Workload("zstd", "claims, written with zstd", CLAIMS, compression="zstd"),
    Workload("hdf5", "claims, written as HDF5, against PyArrow feeding h5py", CLAIMS,
             format="hdf5", compression="gzip", peers=("h5py",)),
    Workload("validated", "claims, with one validation of each kind", CLAIMS, checks=CLAIM_CHECKS),
    Workload("widening", "claims in one CSV whose last row turns a column from integer to double",
             Dataset("widening", shapes.claims, 1, 4_240_000, widens="member")),
    Workload("partitions5000", "claims, in 5,000 partitions", CLAIMS, partition_by="provider"),
    Workload("hot", "100 CSVs of 10 MB of claims, with 90% of the rows in one of 201 partitions",
             Dataset("hot", shapes.hot_claims, 100, 81_000, grows="files"), partition_by="region"),
    Workload("json", "8 files of claims as JSON lines",
             Dataset("json", shapes.claims, 8, 265_000, "jsonl"), peers=("duckdb",)),
    Workload("parquet", "8 Parquet files of claims",
             Dataset("parquet", shapes.claims, 8, 530_000, "parquet"), peers=("duckdb",)),
    Workload("compaction", "4,000 Parquet files of 150 claims",
             Dataset("compaction", shapes.claims, 4000, 150, "parquet", grows="files"),
             peers=("duckdb",)),
    Workload("rows100", "one CSV of 100 claims",
             Dataset("rows100", shapes.claims, 1, 100, grows="never")),
    Workload("rows1000", "one CSV of 1,000 claims",
             Dataset("rows1000", shapes.claims, 1, 1000, grows="never")),
]
# fmt: on

WORKLOADS = {workload.name: workload for workload in MAIN + WIDE}
SETS = {"main": MAIN, "wide": WIDE, "all": MAIN + WIDE}

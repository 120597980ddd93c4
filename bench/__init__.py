"""The ingest benchmark: seeded data, fairway and its peers. Run it with scripts/bench."""

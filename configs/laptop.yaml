# The least that a project needs. Types, the separator and the header are found in the files.
tables:
  - name: visits
    path: data/raw/visits_*.csv

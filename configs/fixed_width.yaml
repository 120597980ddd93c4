# Household and person records share zipped fixed-width files. Each kind becomes an HDF5 table.
storage:
  format: hdf5

x-census: &census
  root: data/raw
  archives: "census_*.zip"
  files: "*.dat"
  naming_pattern: 'census_(?P<year>\d{4})\.zip'
  partition_by: [year]

tables:
  - <<: *census
    name: households
    fixed_width_spec:
      record_type_filter: {position: 0, length: 1, value: H}
      columns:
        - {name: serial, start: 1, length: 8, type: BIGINT}
        - {name: county, start: 9, length: 5, type: STRING}
        - {name: weight, start: 14, length: 10, type: "DECIMAL(10,2)", implied_decimals: 2}

  - <<: *census
    name: persons
    fixed_width_spec:
      record_type_filter: {position: 0, length: 1, value: P}
      columns:
        - {name: serial, start: 1, length: 8, type: BIGINT}
        - {name: age, start: 9, length: 3, type: INTEGER}

"""Writers of CSV, TSV, xlsx and Parquet files."""

"""Reading from databases: SQLite and DuckDB files, and queries against a URL."""

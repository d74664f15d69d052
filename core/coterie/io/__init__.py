"""File formats, value parsing, table writers and the analysis archive."""

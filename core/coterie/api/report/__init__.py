"""The report, which combines the results of other analyses."""

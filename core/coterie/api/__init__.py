"""The public API. Each subpackage with a `spec` module declares one analysis."""

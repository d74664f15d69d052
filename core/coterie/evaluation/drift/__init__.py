"""Drift detection: whether a new file still resembles the one that an analysis was fitted on."""

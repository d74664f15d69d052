"""Anomaly detectors, one per module."""

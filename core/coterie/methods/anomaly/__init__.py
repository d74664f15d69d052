"""Anomaly detection: the feature view, the detectors, the threshold and the reasons."""

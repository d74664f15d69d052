"""The anomaly detection analysis."""

"""Converting a table to features: imputation, encoding, scaling and selection."""

"""One method per file. Their slow imports are deferred."""

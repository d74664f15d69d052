"""Tables in many files, analysed on a Dask cluster. No process holds more than one chunk and a sample."""

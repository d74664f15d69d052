"""Steps, tasks, the runner with its cache and process pool, and parameter declarations."""

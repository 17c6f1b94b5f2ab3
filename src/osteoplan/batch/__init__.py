"""A job over a whole cohort, on local processes or a Dask cluster.

The stages are `cases` -> `local` or `cluster`, each running `work` -> `summary`; `run` joins them.
"""

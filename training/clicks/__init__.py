"""What a project does with its click logs: the report, pairs for the desk, and queries chosen by traffic.

Counts bring polars, so they are imported only where a project has a log.
"""

"""A project's click logs as counts, and those counts by candidate. Both modules bring polars."""

"""Rankings scored and compared on the queries that no model learns from."""

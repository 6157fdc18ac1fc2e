"""All that talks to another server: search engines, model judges, and their one HTTP client."""

"""What every app's pages and endpoints share: errors, charts, tables and the API's base classes."""

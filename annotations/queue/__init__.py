"""What waits to be asked, and who is handed it next. docs/architecture.md explains it."""

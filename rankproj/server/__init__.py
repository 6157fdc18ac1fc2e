"""Running Tiebreak: the web server, its supervisor, health checks and backups."""

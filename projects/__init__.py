"""Projects, their members and tokens, and background jobs. `web` and `db` hold what all apps share."""

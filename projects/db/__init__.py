"""Ways of using the database that all apps share."""

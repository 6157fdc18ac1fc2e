"""Pages for accounts, projects and teams."""

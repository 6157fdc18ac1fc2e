"""Endpoints for accounts, projects and teams."""

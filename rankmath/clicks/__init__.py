"""From counts of clicks to soft preferences, by way of how attention falls with position."""

"""Where annotators judge: the page, its two calls, and storing their answers."""

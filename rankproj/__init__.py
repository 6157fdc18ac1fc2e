"""The Django project: settings, URLs and the command line, and what spans the apps."""

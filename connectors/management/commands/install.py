from connectors.engines.model_jobs import INSTALL
from connectors.management.commands import verify


class Command(verify.Command):
    help = "Add a model to its search engine under a new name, and verify it."
    kind = INSTALL

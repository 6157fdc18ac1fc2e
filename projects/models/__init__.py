from projects.models.jobs import Job
from projects.models.links import Invitation, PasswordLink
from projects.models.people import ApiToken, Membership, Role
from projects.models.project import EarlierInstructions, Project
from projects.models.receipts import FormReceipt

__all__ = [
    "ApiToken",
    "EarlierInstructions",
    "FormReceipt",
    "Invitation",
    "Job",
    "Membership",
    "PasswordLink",
    "Project",
    "Role",
]

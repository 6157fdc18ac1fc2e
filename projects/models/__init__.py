from projects.models.jobs import Job
from projects.models.people import ApiToken, Membership, Role
from projects.models.project import Project

__all__ = ["ApiToken", "Job", "Membership", "Project", "Role"]

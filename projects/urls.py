from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path

from projects.api import account as account_api
from projects.api import projects as projects_api
from projects.api import team as team_api
from projects.pages import account, deleting, home, links, settings, team

site_pages = [
    path("", home.home, name="home"),
    path("sign-in/", account.SignIn.as_view(), name="sign-in"),
    path("sign-out/", login_not_required(LogoutView.as_view()), name="sign-out"),
    path("account/", account.account, name="account"),
    path("account/tokens/<int:pk>/revoke/", account.revoke_token, name="revoke-token"),
    path("new-project/", home.new_project, name="new-project"),
    path("join/<str:secret>/", links.invitation, name="invitation"),
    path("set-password/<str:secret>/", links.set_password, name="set-password"),
]
pages = [
    path("", home.front_door, name="project"),
    path("settings/", settings.project_settings, name="settings"),
    path("settings/delete/", deleting.delete, name="delete-project"),
    path("team/", team.team, name="team"),
    path("team/members/<int:pk>/", team.member, name="member"),
    path("team/invitations/<int:pk>/withdraw/", team.withdraw_invitation, name="withdraw-invitation"),
]
site_api = [
    path("tokens/", account_api.TokenList.as_view(), name="api-tokens"),
    path("tokens/<int:pk>/", account_api.TokenDetail.as_view(), name="api-token"),
    path("password/", account_api.Password.as_view(), name="api-password"),
    path("projects/", projects_api.ProjectList.as_view(), name="api-projects"),
]
api = [
    path("", projects_api.ProjectDetail.as_view(), name="api-project"),
    path("instructions/", projects_api.EarlierInstructionsList.as_view(), name="api-instructions"),
    path("members/", team_api.MemberList.as_view(), name="api-members"),
    path("members/<int:pk>/", team_api.MemberDetail.as_view(), name="api-member"),
    path("members/<int:pk>/password-link/", team_api.MemberPasswordLink.as_view(), name="api-password-link"),
    path("invitations/", team_api.InvitationList.as_view(), name="api-invitations"),
    path("invitations/<int:pk>/", team_api.InvitationDetail.as_view(), name="api-invitation"),
]

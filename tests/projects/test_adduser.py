import re

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command

from projects.models import Project
from tests.conftest import PASSWORD


@pytest.fixture
def adduser(db, capsys):
    def run(name, *flags, project="shop", role="engineer"):
        call_command("adduser", name, "--project", project, "--role", role, *flags)
        return capsys.readouterr().out

    return run


def test_with_token_it_prints_a_working_token_and_nothing_else(adduser, client):
    (token,) = adduser("engineer", "--token").splitlines()
    shown = client.get("/api/v1/projects/shop/", headers={"Authorization": f"Token {token}"}).json()
    assert (shown["role"], shown["asking"]) == ("engineer", "better")


def test_a_new_person_gets_a_link_for_a_first_password(adduser, client):
    adduser("engineer", "--token")
    path = re.search(r"/set-password/\S+", adduser("engineer"))[0]
    client.post(path, {"new_password": PASSWORD, "again": PASSWORD})
    assert User.objects.get().check_password(PASSWORD)
    assert User.objects.get().api_tokens.exists()


def test_an_existing_account_keeps_its_password_and_takes_the_role(adduser, annotator):
    assert "keeps its password" in adduser("annotator", "--existing")
    assert annotator.memberships.get().role == "engineer"


@pytest.mark.parametrize("slug", ["shop", "secret"])
@pytest.mark.parametrize("flags", [[], ["--token"]])
def test_an_invitee_gains_nothing_by_having_the_name(adduser, annotator, slug, flags):
    with pytest.raises(CommandError, match=r"are in shop\. Add --existing"):
        adduser("annotator", *flags, project=slug)
    assert annotator.memberships.get().role == "annotator" and not annotator.api_tokens.exists()
    assert Project.objects.count() == 1


def test_a_programs_account_joins_more_projects(adduser):
    adduser("nightly", "--token")
    adduser("nightly", "--token", project="other")
    assert User.objects.get().memberships.count() == 2


@pytest.mark.parametrize(
    ("name", "project", "words"),
    [
        ("two words", "shop", "valid username"),
        ("new", "a/b", "short name"),
        ("OUTSIDER", "shop", "“outsider”"),
    ],
)
def test_a_refusal_leaves_nothing_behind(adduser, outsider, name, project, words):
    with pytest.raises(CommandError, match=words):
        adduser(name, project=project)
    assert (User.objects.count(), Project.objects.count()) == (1, 0)

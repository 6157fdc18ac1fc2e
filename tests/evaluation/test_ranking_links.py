import html
import re
from urllib.parse import parse_qsl, urlsplit

import pytest

from annotations.data.rankings import publish_ranking, visible_rankings
from annotations.models import Ranking
from evaluation.ranking_links import link_name
from tests.building import add_judgment
from tests.training.shop import add_shop, train

REPORTS = "/p/shop/evaluation/"


@pytest.mark.slow
def test_the_links_and_choices_of_reports_mean_the_same_after_a_retrain(project, engineer, pages_as):
    add_shop(project)
    for query in project.queries.all():
        add_judgment(project, *query.candidates.order_by("pk")[:2], 1, by="one")
    train(project)
    pages, baseline = pages_as(engineer), visible_rankings(project).filter(kind="baseline")[0]
    report = pages.get(REPORTS).text
    comparison = re.search(r'href="([^"]+\?ranking=[^"]+against=Best[^"]+)"', report)[1]
    shown = report + pages.get(html.unescape(comparison)).text
    links = {html.unescape(link) for link in re.findall(r'href="([^"]+against=[^"]+)"', shown)}
    choices = re.findall(r'<select name="(?:ranking|against)".+?</select>', shown)
    links |= {f"{REPORTS}?ranking={value}" for value in re.findall(r'value="([^"]+)"', "".join(choices))}
    assert {dict(parse_qsl(urlsplit(link).query)).get("against") for link in links} >= {baseline.name}

    train(project, seed=2)
    assert not visible_rankings(project).filter(pk=baseline.pk).exists()
    assert dict.fromkeys(links, 200) == {link: pages.get(link).status_code for link in links}


def test_an_old_bookmark_opens_and_says_what_became_of_its_ranking(project, engineer, pages_as):
    old, new = (project.rankings.create(name="BM25 & more", kind="imported") for _ in range(2))
    publish_ranking(old)
    publish_ranking(new)
    pages = pages_as(engineer)
    replaced = pages.get(REPORTS, {"ranking": old.pk, "k": 5}, follow=True)
    assert replaced.redirect_chain == [(f"{REPORTS}?ranking=BM25+%26+more&k=5", 302)]
    assert "was replaced after this link was made" in replaced.text
    for gone in (new.pk + 1, "9" * 40, "²", "no such"):
        page = pages.get(REPORTS, {"ranking": new.name, "against": gone}, follow=True)
        assert (page.status_code, page.context["ranking"]) == (200, new)
        assert "that is not here" in page.text


def test_a_name_that_could_be_another_rankings_id_is_not_used():
    assert [link_name(Ranking(pk=3, name=name)) for name in ("7", "run 7")] == ["3", "run 7"]

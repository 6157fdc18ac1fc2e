import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.contrib.sessions.models import Session
from django.urls import reverse
from playwright.sync_api import expect

from annotations.data.fields import change_fields
from annotations.index import load_index
from annotations.labels import load_labels
from annotations.models import Assignment, Field, Judgment
from annotations.queue.leasing import lease
from projects.models import Membership, Project
from tests.browser.desk import PATIENCE_MS, Desk
from tests.building import add_judgment, add_query
from tests.conftest import PASSWORD

PICTURE = (
    b'<svg xmlns="http://www.w3.org/2000/svg" width="60" height="40"><rect width="60" height="40"/></svg>'
)


@pytest.fixture
def image_host():
    """Serves one picture on loopback, and notes each request's path and referrer."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append((self.path, self.headers["Referer"]))
            self.send_response(404 if "gone" in self.path else 200)
            self.send_header("Content-Type", "image/svg+xml")
            self.end_headers()
            self.wfile.write(b"" if "gone" in self.path else PICTURE)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


def stored():
    return list(Judgment.objects.order_by("given_at").values_list("value", flat=True))


def counted(project):
    return sorted(load_labels(load_index(project)).votes.value.tolist())


def serious_violations(page):
    violations = Axe().run(page).response["violations"]
    return [
        (one["id"], one["nodes"][0]["html"]) for one in violations if one["impact"] in ("serious", "critical")
    ]


def test_one_key_answers_and_another_undoes(project, desks, open_desk, page):
    desk = open_desk(instructions="Prefer **solid** wood.")
    desk.answer("1")
    expect(page.locator("#instructions strong")).to_have_text("solid")
    expect(page.locator("#left mark")).to_have_text(["Oak", "desk"])
    mistaken = desk.answer("3")
    page.keyboard.press("u")
    assert desk.look() == mistaken
    page.keyboard.press("c")
    page.keyboard.type("1 is as good as 3\n")
    desk.answer("2")
    desk.answer("n")
    desk.answer("s")
    desk.wait_until_saved()
    assert stored() == [1, 0, None, 0.5, 0.5, None]
    assert counted(project) == [0.5, 0.5, 1]
    assert Judgment.objects.get(comment="1 is as good as 3").active_ms >= 300


def test_an_answer_from_before_a_reload_can_be_corrected_and_restored(project, desks, open_desk, page):
    desk = open_desk(asking="how_much")
    first = desk.answer("2")
    desk.wait_until_saved()
    page.reload()
    interrupted = desk.look()
    page.keyboard.press("r")
    expect(page.get_by_role("button", name="A is a bit better A: Oak")).to_be_focused()
    page.keyboard.press("Enter")
    assert desk.answer("5") == first
    assert desk.look() == interrupted
    desk.wait_until_saved()
    assert (stored(), counted(project)) == ([0.75, 0], [0])

    for reloaded in (False, True):
        if reloaded:
            page.keyboard.press("r")
            page.keyboard.press("Enter")
            assert desk.answer("3") == first
            desk.wait_until_saved()
            page.reload()
        desk.answer("u")
        expect(page.locator("#revisiting")).to_have_text("Back to your earlier answer: A is a bit better")
        desk.wait_until_saved()
        assert counted(project) == [0.75]
        assert desk.answer("Escape") == first
    desk.answer("u")
    desk.wait_until_saved()
    assert counted(project) == []


def test_undo_keeps_every_comment_that_was_typed(desks, open_desk, page):
    desk = open_desk()
    for comment, key in [("first", "1"), ("second", "1"), ("third", "u")]:
        desk.answer("c")
        page.keyboard.type(f"{comment}\n")
        desk.answer(key)
    desk.answer("u")
    for comment in ("first", "second", "third"):
        expect(page.locator("#comment")).to_have_value(comment)
        desk.answer("3")
    expect(page.locator("#comment")).to_be_hidden()


def test_a_comment_that_is_being_typed_outlasts_a_reload(project, desks, open_desk, page):
    desk = open_desk()
    desk.answer("c")
    page.keyboard.type("half a thought")
    shown = page.locator("#pair").get_attribute("data-assignment")
    page.reload()
    expect(page.locator("#pair")).to_have_attribute("data-assignment", shown)
    expect(page.locator("#comment")).to_have_value("half a thought")
    desk.answer("1")
    desk.wait_until_saved()
    assert Judgment.objects.get().comment == "half a thought"
    assert "thought" not in page.evaluate("JSON.stringify(sessionStorage)")
    page.reload()
    expect(page.locator("#pair")).to_be_visible()
    expect(page.locator("#comment")).to_be_hidden()


def test_a_double_tap_gives_one_grade_or_undoes_one_answer(project, open_desk, page):
    add_query(project, "q", 6)
    desk = open_desk(asking="grade")
    desk.answer("1", "0")
    doubled = desk.double_tap("2")
    assert desk.answer("2") == doubled
    desk.wait_until_saved()
    assert counted(project) == [0, 1, 2, 2]
    desk.double_tap("u")
    assert desk.look() == doubled
    desk.wait_until_saved()
    assert counted(project) == [0, 1]


def test_a_removed_member_is_stopped_at_once_and_goes_on_if_added_again(desks, open_desk, page):
    desk = open_desk()
    desk.look()
    membership = Membership.objects.get()
    membership.delete()
    desk.answer("1")
    expect(page.get_by_role("heading", name="no longer in this project")).to_be_visible(timeout=PATIENCE_MS)
    expect(page.locator(".desk-bar button:visible")).to_have_count(0)
    membership.save()
    desk.answer("3")
    desk.wait_until_saved()
    assert stored() == [1, 0]


def test_grading_takes_a_key_for_each_candidate(project, open_desk, page):
    add_query(project, "q", 3)
    desk = open_desk(asking="grade")
    desk.answer("3", "0")
    expect(page.get_by_text("Only for comparison")).to_be_visible()
    desk.answer("2")
    expect(page.get_by_role("heading", name="All done")).to_be_visible(timeout=30_000)
    desk.wait_until_saved()
    assert counted(project) == [0, 2, 3]


def test_a_held_key_or_a_double_tap_answers_once(desks, open_desk, page):
    desk = open_desk()
    desk.look()
    for _ in range(3):
        page.keyboard.down("1")
        desk.look()
    page.keyboard.up("1")
    desk.double_tap("3")
    page.get_by_role("button", name="Equally good").focus()
    for _ in range(3):
        desk.look()
        page.keyboard.down("Enter")
    desk.wait_until_saved()
    assert stored() == [1, 0, 0.5]


def test_judging_goes_on_offline(desks, open_desk, page):
    desk = open_desk()
    desk.look()
    page.context.set_offline(True)
    for key in "123":
        desk.answer(key)
    desk.expect_status("3 unsent")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.context.set_offline(False)
    desk.wait_until_saved()
    assert stored() == [1, 0.5, 0]


def test_a_reload_loses_nothing_and_a_lost_reply_doubles_nothing(desks, open_desk, page):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    desk = open_desk()
    page.route("**/judgments/", lose_the_reply, times=1)
    answered = [desk.answer("1")]
    desk.wait_until_saved()
    page.route("**/judgments/", lambda route: route.abort())
    answered.append(desk.answer("3"))
    page.reload()
    desk.expect_status("1 unsent")
    assert desk.look() not in answered
    page.unroute("**/judgments/")
    desk.wait_until_saved()
    assert stored() == [1, 0]


def test_signing_out_warns_of_unsent_answers_on_any_page(desks, open_desk, page, live_server):
    desk, warnings = open_desk(), []
    page.route("**/judgments/", lambda route: route.abort())
    desk.answer("1")
    page.on("dialog", lambda asked: (warnings.append(asked.message), asked.dismiss()))
    for _ in range(2):
        page.get_by_role("button", name="Sign out").click()
        page.get_by_role("link", name="annotator").click()
        page.wait_for_url("**" + reverse("account"))
    assert ["1 of your answers has not been sent" in warning for warning in warnings] == [True, True]
    page.unroute("**/judgments/")
    page.goto(f"{live_server.url}/p/shop/judge/")
    desk.wait_until_saved()
    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Password").wait_for()
    assert (len(warnings), stored()) == (2, [1])


def test_an_expired_log_in_loses_nothing(desks, open_desk, page):
    desk = open_desk()
    desk.look()
    Session.objects.all().delete()
    answered = [desk.answer("1"), desk.answer("3")]
    page.get_by_role("link", name="Sign in again").click()
    page.get_by_label("Username").fill("annotator")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    assert desk.look() not in answered
    assert stored() == [1, 0]


def test_signing_in_as_someone_else_in_another_tab_loses_and_misnames_nothing(
    desks, open_desk, page, add_member, live_server
):
    add_member("other", "annotator")
    desk = open_desk()
    desk.look()

    def sign_in_in_a_new_tab(name):
        tab = page.context.new_page()
        tab.goto(live_server.url + reverse("sign-in"))
        tab.get_by_label("Username").fill(name)
        tab.get_by_label("Password").fill(PASSWORD)
        tab.keyboard.press("Enter")
        tab.get_by_role("button", name="Sign out").wait_for()
        tab.close()

    sign_in_in_a_new_tab("other")
    for _ in range(7):
        desk.answer("1")
    expect(page.get_by_role("alert")).to_contain_text("Someone else has signed in")
    expect(page.get_by_role("button", name="Discard")).to_be_hidden()
    assert not Assignment.objects.filter(annotator__name="other").exists()
    sign_in_in_a_new_tab("annotator")
    desk.wait_until_saved()
    assert list(Judgment.objects.values_list("annotator__name", flat=True)) == ["annotator"] * 7


def test_an_open_desk_drops_pairs_that_show_a_field_which_was_hidden(project, desks, open_desk, page):
    desk = open_desk()
    desk.look()
    change_fields(project, {Field.objects.get(name="body"): {"shown": False}})
    desk.answer("1")
    expect(page.locator("#pair")).not_to_contain_text("Solid and wide", timeout=PATIENCE_MS)
    desk.answer("3")
    desk.wait_until_saved()
    assert load_labels(load_index(project)).votes.value.tolist() == [0]


def test_undoing_cant_judge_moves_on_if_the_pair_has_gone_to_someone_else(
    project, desks, open_desk, page, add_member
):
    desk = open_desk(overlap_share=0)
    declined = desk.answer("s")
    desk.wait_until_saved()
    lease(Project.objects.get(), add_member("other", "annotator"), 1)
    page.keyboard.press("u")
    expect(page.locator("#revisiting")).to_contain_text("was taken", timeout=PATIENCE_MS)
    assert desk.look() != declined


def test_a_change_of_query_is_obvious(project, open_desk, page):
    add_query(project, "a", 2, text="oak desk")
    add_query(project, "b", 3, text="مكتب خشبي")
    desk = open_desk()
    desk.answer("1")
    expect(page.locator("#new-query")).to_be_visible()
    expect(page.locator("#announcer")).to_contain_text("New query: مكتب خشبي")
    expect(page.locator("#query-text")).to_have_css("direction", "rtl")
    desk.answer("1")
    expect(page.locator("#new-query")).to_be_hidden()


def test_markup_in_text_stays_text(project, open_desk, page):
    markup = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>'
    content = {
        "title": markup,
        "body": f"{markup} [link](javascript:window.ran=1)",
        "url": "javascript:ran=1",
    }
    add_query(project, "q", {"a": content, "b": content}, text=markup, context=markup)
    Field.objects.filter(name="body").update(type="markdown")
    Field.objects.filter(name="url").update(type="link")
    desk = open_desk(instructions=markup)
    desk.look()
    expect(page.locator("#left .document-title")).to_have_text(markup)
    expect(page.locator("#query-text")).to_have_text(markup)
    assert page.locator("#stage :is(img, script, a), #query :is(img, script)").count() == 0
    desk.answer("1", "r")
    expect(page.locator("#recent")).to_contain_text(markup)
    assert page.evaluate("window.ran") is None


def test_images_are_preloaded_with_no_referrer_zoom_and_show_when_broken(
    project, open_desk, page, image_host
):
    host, requests = image_host
    for name in ("first", "second"):
        add_query(
            project, name, {doc_id: {"photo": f"{host}/{name}-{doc_id}"} for doc_id in ("here", "gone")}
        )
    Field.objects.update(type="image")
    desk = open_desk()
    desk.look()
    expect(page.get_by_text("This image could not be loaded")).to_be_visible()
    page.wait_for_load_state("networkidle")
    assert ("/second-here", None) in requests
    assert {referrer for _, referrer in requests} == {None}
    page.get_by_role("button", name="Enlarge photo").click()
    expect(page.locator("#zoom img")).to_be_visible()
    page.keyboard.press("1")
    page.keyboard.press("Escape")
    expect(page.locator("#zoom")).to_be_hidden()
    expect(page.locator("#answered")).to_be_empty()


@pytest.mark.parametrize(("asking", "scheme"), [("how_much", "light"), ("grade", "dark")])
def test_on_a_phone_the_query_and_the_buttons_stay_in_view(desks, open_desk, page, asking, scheme):
    page.set_viewport_size({"width": 360, "height": 640})
    page.emulate_media(color_scheme=scheme)
    open_desk(asking=asking, instructions="Be fair.").look()
    page.locator("#right .field").scroll_into_view_if_needed()
    for control in [page.locator("#query-text"), *page.locator(".desk-bar button:visible").all()]:
        expect(control).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert serious_violations(page) == []


def test_the_desk_and_the_review_pages_pass_axe(project, desks, admin, live_server, page, sign_in):
    for name, value in (("one", 0), ("other", 1)):
        add_judgment(project, desks[0], desks[1], value, by=name)
    sign_in(live_server.url, "admin")
    for path in ("data/fields/", "review/", f"review/candidates/{desks[0].pk}/{desks[1].pk}/", "judge/"):
        page.goto(f"{live_server.url}/p/shop/{path}")
        assert serious_violations(page) == []
    Desk(page).answer("1", "r")
    assert serious_violations(page) == []

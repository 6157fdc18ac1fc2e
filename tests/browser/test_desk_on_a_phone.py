import pytest
from playwright.sync_api import expect

from annotations.models import Field, Judgment
from tests.building import add_query

PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="600" height="600"><circle r="600"/></svg>'


@pytest.fixture
def device():
    return {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}


def swipe(page, right=0, down=0):
    """A finger's drag that scrolls what is in the middle of the stage."""
    box = page.locator("#stage").bounding_box()
    start = box["x"] + box["width"] / 2 + right / 2, box["y"] + box["height"] / 2 + down / 2
    touches = page.context.new_cdp_session(page)
    for step in range(6):
        point = {"x": start[0] - right * step / 5, "y": start[1] - down * step / 5}
        kind = "touchMove" if step else "touchStart"
        touches.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    touches.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def title(page, side):
    return page.locator(f"#{side} .document-title")


def test_each_long_text_keeps_its_own_place_and_none_is_judged_unseen(desks, open_desk, page):
    desk = open_desk()
    first = desk.look()
    swipe(page, down=200)
    expect(title(page, "left")).not_to_be_in_viewport()
    desk.look()
    swipe(page, right=280)
    expect(title(page, "right")).to_be_in_viewport(ratio=0.99)
    desk.look()
    page.get_by_role("button", name="A is better").tap()

    second = desk.look()
    assert second != first
    expect(title(page, "left")).to_be_in_viewport(ratio=0.99)
    page.get_by_role("button", name="B is better").tap()
    expect(page.locator("#revisiting")).to_have_text("Look at B, then answer")
    expect(title(page, "right")).to_be_in_viewport(ratio=0.99)
    assert desk.look() == second
    page.get_by_role("button", name="Equally good").tap()

    for arrow, side in [("ArrowRight", "right"), ("ArrowRight", "right"), ("ArrowLeft", "left")]:
        desk.answer(arrow)
        expect(title(page, side)).to_be_in_viewport(ratio=0.99)
    page.keyboard.press("PageDown")
    expect(title(page, "left")).not_to_be_in_viewport()
    page.set_viewport_size({"width": 1000, "height": 640})
    desk.answer("ArrowRight")
    desk.wait_until_saved()
    assert list(Judgment.objects.order_by("given_at").values_list("value", flat=True)) == [1, 0.5, 0]


def test_grading_a_brings_b_into_sight(desks, open_desk, page):
    desk = open_desk(asking="grade")
    desk.look()
    page.locator("[data-side=left][data-grade='2']").tap()
    expect(title(page, "right")).to_be_in_viewport(ratio=0.99)
    desk.look()
    page.locator("[data-side=right][data-grade='2']").tap()
    expect(page.locator("#answered")).to_have_text("1 answered")


@pytest.mark.parametrize("pictured", [True, False])
def test_short_candidates_are_both_in_sight(project, open_desk, page, live_server, pictured):
    content = {"title": "Oak desk with drawers", "words": "Solid and wide. " * 18}
    if pictured:
        page.route("**/picture.svg", lambda route: route.fulfill(body=PICTURE, content_type="image/svg+xml"))
        content["visual"] = f"{live_server.url}/picture.svg"
    add_query(project, "q", dict.fromkeys("abc", content))
    Field.objects.filter(name="visual").update(type="image")
    Field.objects.filter(name="words").update(position=9)
    desk = open_desk(instructions="Prefer solid wood. " * 40)
    desk.answer("s")
    desk.look()
    for side in ("left", "right"):
        expect(page.locator(f"#{side} img") if pictured else title(page, side)).to_be_in_viewport(ratio=0.99)
    page.get_by_role("button", name="B is better").tap()
    expect(page.locator("#answered")).to_have_text("2 answered")

from playwright.sync_api import expect

from annotations.models import Judgment


def test_upload_map_import_and_withdraw(page, sign_in, live_server, engineer, project, run_jobs):
    def press(button):
        page.get_by_role("button", name=button, exact=True).click()
        page.get_by_role("progressbar").wait_for()
        run_jobs()
        page.get_by_role("progressbar").wait_for(state="detached")

    sign_in(live_server.url, "engineer")
    page.goto(f"{live_server.url}/p/shop/data/upload/")
    content = b"Search;left;right;Urteil\n<b>desk</b>;a;b;links\n<b>desk</b>;a;c;tie\n"
    page.get_by_label("Files").set_input_files(
        {"name": "votes.csv", "mimeType": "text/csv", "buffer": content}
    )
    press("Preview")
    expect(page.get_by_role("alert")).to_contain_text("No column is known to be the query")
    expect(page.get_by_role("cell", name="<b>desk</b>").first).to_be_visible()

    page.get_by_label("Take Search as").select_option("query")
    page.get_by_label("Take Urteil as").select_option("choice")
    press("Preview again")
    expect(page.get_by_role("alert")).to_contain_text('line 2, column "Urteil": "links"')

    page.get_by_label("Take links as").fill("left")
    press("Preview again")
    assert not Judgment.objects.exists()
    press("Import")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Imported")
    assert sorted(Judgment.objects.visible(project).values_list("value", flat=True)) == [0.5, 1]

    page.once("dialog", lambda dialog: dialog.accept())
    press("Withdraw")
    assert not Judgment.objects.visible(project).exists()

from html.parser import HTMLParser

from hypothesis import given
from hypothesis import strategies as st

from annotations.data.markup import document_html, markdown_html

PIECES = [
    *(
        "<script>alert(1)</script>",
        '<img src=x onerror="alert(1)">',
        '" onload="alert(1)',
        "javascript:alert(1)",
    ),
    *(
        "[a](javascript:alert(1))",
        "![a](/sign-out/)",
        "https://localhost/",
        "[a](",
        "![",
        "](",
        ")",
        "`",
        "\n",
        " ",
    ),
]


class Elements(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.found.append((tag, dict(attrs)))


@given(
    st.lists(st.sampled_from(PIECES), max_size=6).map("".join),
    st.sampled_from(["text", "markdown", "image", "link", "number"]),
)
def test_no_text_becomes_active_markup(text, kind):
    for tag, attributes in Elements(
        document_html([(text, kind), ("list", kind)], {text: text, "list": [text]})
    ).found:
        assert tag not in ("script", "style", "iframe")
        assert not any(name.startswith("on") or name == "style" for name in attributes)
        assert attributes.get("href", attributes.get("src", "https:")).lower().strip().startswith("https:")


def test_markdown_has_tables_and_code():
    tags = {
        tag for tag, _ in Elements(markdown_html("| a |\n|--:|\n| b |\n\n```py\nx < 1\n```\n- item")).found
    }
    assert {"table", "td", "pre", "code", "li"} <= tags


def test_images_and_links_send_no_referrer():
    html = document_html(
        [("photo", "image"), ("page", "link"), ("body", "markdown")],
        {"photo": "https://localhost/a", "page": "https://localhost/b", "body": "![](https://localhost/c)"},
    )
    elements = Elements(html).found
    assert [found["referrerpolicy"] for tag, found in elements if tag == "img"] == ["no-referrer"] * 2
    assert all("noreferrer" in found["rel"] for tag, found in elements if tag == "a")

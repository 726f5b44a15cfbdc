"""Reading Markdown and HTML as other tools do."""

from html.parser import HTMLParser

from markdown_it import MarkdownIt

RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


class Parsed(HTMLParser):
    """What a browser would make of some HTML."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        assert set(dict(attrs)) <= {"href", "rel", "style"} or tag in ("html", "meta")
        assert "(" not in dict(attrs).get("style", "")
        self.links += [value for name, value in attrs if name == "href"]

    def handle_data(self, data):
        self.text += data

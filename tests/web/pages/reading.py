"""Reads a served page as a visitor without JavaScript sees it."""

import json

from selectolax.lexbor import LexborHTMLParser


class Page:
    def __init__(self, response, status=200):
        assert response.status_code == status, response.text
        self.tree = LexborHTMLParser(response.text)

    def texts(self, selector):
        return [_text(node) for node in self.tree.css(selector)]

    def text(self, selector="main"):
        return " ".join(self.texts(selector))

    def link(self, label):
        """Where the link with this text leads, or None."""
        links = (a for a in self.tree.css("a") if _text(a) == label)
        return next((a.attributes["href"] for a in links), None)

    def rows(self, caption):
        rows = self.tree.css(f'[aria-label="{caption}"] tbody tr')
        return [[_text(cell) for cell in row.css("th, td")] for row in rows]

    def words(self):
        rows = self.rows("Word counts") + self.rows("Phrase counts")
        return [(word, number(count)) for _, word, count, _ in rows]

    def figures(self):
        return dict(zip(self.texts(".figures dt"), self.texts(".figures dt + dd"), strict=True))

    def chart(self, title):
        (figure,) = (x for x in self.tree.css(".chart") if _text(x.css_first("span")) == title)
        return json.loads(figure.attributes["data-chart"])

    def fields(self):
        """What the page's fields would send."""
        values = {x.attributes["name"]: x.text() for x in self.tree.css("textarea")}
        for field in self.tree.css("input:not([type=file], [type=hidden])"):
            if field.attributes.get("type") != "checkbox" or "checked" in field.attributes:
                values[field.attributes["name"]] = field.attributes["value"] or ""
        for select in self.tree.css("select"):
            option = select.css_first("option[selected]") or select.css_first("option")
            name = select.attributes["name"]  # `where` has both a list and a box.
            values[name] = option.attributes["value"] or values.get(name, "")
        return values


def number(text):
    return int(text.replace(",", ""))


def _text(node):
    return " ".join(node.text().split())

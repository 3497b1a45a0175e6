"""Reading a page's form as a browser would send it."""

from html.parser import HTMLParser


class _Forms(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms, self.name = [], None

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "form":
            self.forms.append({})
        elif tag == "input" and "name" in attrs and attrs.get("type") != "submit":
            if attrs.get("type") not in ("checkbox", "radio") or "checked" in attrs:
                self.forms[-1][attrs["name"]] = attrs.get("value", "on" if "checked" in attrs else "")
        elif tag in ("select", "textarea"):
            self.name = attrs["name"]
            self.forms[-1][self.name] = [] if tag == "select" else ""
        elif tag == "option" and "selected" in attrs:
            self.forms[-1][self.name].append(attrs["value"])

    def handle_data(self, data):
        if self.name and self.lasttag == "textarea":
            self.forms[-1][self.name] += data.removeprefix("\n").replace("\n", "\r\n")

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self.name = None


def form_with(field, page):
    """The values of the page's first form that has this field."""
    parser = _Forms()
    parser.feed(page.text)
    return next(form for form in parser.forms if field in form)

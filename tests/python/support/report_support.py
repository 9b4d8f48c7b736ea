"""report.html as a tree, and a table full of text that would like to be markup."""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser

from cli_support import reviews

HOSTILE = (
    "<script>window.ran=1</script>",
    '"><img src=a.png onerror="window.ran=1">',
    "'><svg onload=window.ran=1>",
    "</td></table></style><iframe src=b.html>",
    "&lt;b&gt; &amp; {0} %s",
)


@dataclass
class Node:
    tag: str
    attributes: dict
    children: list = field(default_factory=list)

    @property
    def text(self):
        return "".join(child if isinstance(child, str) else child.text for child in self.children)

    def all(self, tag=None, style=None):
        found = []
        for child in self.children:
            if isinstance(child, Node):
                if tag in (None, child.tag) and style in (None, *child.attributes.get("class", "").split()):
                    found.append(child)
                found += child.all(tag, style)
        return found

    def section(self, name):
        return next((node for node in self.all("section") if node.attributes["id"] == name), None)

    def records(self):
        """The rows of the last table inside, by their columns' titles."""
        titles, *rows = ([cell.text for cell in row.children] for row in self.all("table")[-1].all("tr"))
        return [dict(zip(titles, row, strict=True)) for row in rows]

    def points(self):
        """Of a path, in pixels."""
        numbers = [float(number) for number in re.findall(r"[\d.]+", self.attributes["d"].replace("h0", " "))]
        return list(zip(numbers[::2], numbers[1::2], strict=True))


class _TreeBuilder(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Node("document", {})]

    def handle_starttag(self, tag, attributes):
        node = Node(tag, dict(attributes))
        self.open[-1].children.append(node)
        if tag != "meta":
            self.open.append(node)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


def read_report(run):
    """Checks that the page is UTF-8, and that its tags nest."""
    builder = _TreeBuilder()
    builder.feed((run / "report.html").read_text(encoding="utf-8"))
    (document,) = builder.open
    return document


def train_on_hostile_text(cli, task):
    """Every cell, name and path that the page shows is hostile. The worst rows are all the rows."""
    labels = {"binary": HOSTILE[:1], "multiclass": HOSTILE[:1]}.get(task, HOSTILE[:2])
    rows = []
    for number, review in enumerate(reviews(20)):
        values = {"binary": [HOSTILE[number % 2]], "multiclass": [HOSTILE[number % 5]]}
        values = values.get(task, [review["liked"], review["strong"]])
        text = HOSTILE[number % 5] + " \x1b[31m\u202e" + "é" * 1000 * (number % 2)
        rows.append({HOSTILE[2]: f"{HOSTILE[1]}{number}", "text": text} | dict(zip(labels, values, strict=True)))
    table = cli.write("<img src=c.png onerror=window.ran=1>.csv", rows)
    model = cli.folder / "<img src=d.png>"
    model.symlink_to(cli.model)
    positive = HOSTILE[0] if task == "binary" else None
    cli.train(model=model, train=table, label=labels, id=HOSTILE[2], task=task, positive=positive, folds=2)

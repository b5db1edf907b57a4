"""A table of figures, for a terminal or a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    def html(self) -> str:
        def line(tag: str, cells: Sequence[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        lines = [line("th", self.header), *(line("td", row) for row in self.rows)]
        return "<table>" + "\n".join(lines) + "</table>"

    def text(self) -> str:
        """Markdown, which reads well in a terminal too."""
        widths = [max(map(len, column)) for column in zip(self.header, *self.rows, strict=True)]

        def line(cells: Sequence[str]) -> str:
            first, *rest = zip(cells, widths, strict=True)
            return (
                "| " + " | ".join([str.ljust(*first), *(str.rjust(*cell) for cell in rest)]) + " |"
            )

        lines = map(line, [self.header, ["-" * width for width in widths], *self.rows])
        return "\n".join([self.title, "", *lines, self.note]).rstrip() + "\n"

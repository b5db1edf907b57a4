"""A self-contained HTML page of tables and figures."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING

from rtseg.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1d2430; max-width: 70rem; margin: 2rem auto;
       padding: 0 1rem; }
h2 { margin: 2.2rem 0 0.3rem; font-size: 1.15rem; }
p { color: #556070; margin: 0.2rem 0 0.7rem; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.25rem 0.8rem; border-bottom: 1px solid #dde2e8; text-align: right; }
th:first-child, td:first-child { text-align: left; }
figure { margin: 0.8rem 0; }
img { max-width: 100%; }
"""


@dataclass(frozen=True)
class Plot:
    title: str
    figure: Figure
    note: str = ""

    def html(self) -> str:
        return _image(self.figure, self.title)


@dataclass(frozen=True)
class Gallery:
    """Captions are text in the page, since a figure's font lacks most of the world's scripts."""

    title: str
    captioned: Sequence[tuple[str, Figure]]
    note: str = ""

    def html(self) -> str:
        return "\n".join(
            f"<figure><figcaption>{escape(caption)}</figcaption>{_image(figure, caption)}</figure>"
            for caption, figure in self.captioned
        )


type Section = Table | Plot | Gallery


def _image(figure: Figure, description: str) -> str:
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=100, metadata={"Software": None})
    data = base64.b64encode(png.getvalue()).decode()
    return f'<img alt="{escape(description)}" src="data:image/png;base64,{data}">'


def page(title: str, sections: Sequence[Section], note: str = "") -> str:
    body = [f"<h2>{escape(s.title)}</h2>\n<p>{escape(s.note)}</p>\n{s.html()}" for s in sections]
    head = f'<meta charset="utf-8"><title>{escape(title)}</title><style>{STYLE}</style>'
    heading = f"<h1>{escape(title)}</h1>\n<p>{escape(note)}</p>"
    return "\n".join(["<!doctype html>", head, heading, *body, ""])

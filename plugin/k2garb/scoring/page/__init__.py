"""The report as one self-contained web page."""

from k2garb.scoring.page.render import to_html

__all__ = ["to_html"]

"""A model's report, as one self-contained HTML file."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from engine.segments.model import Model
from engine.segments.report import Findings

_TEMPLATES = Environment(loader=PackageLoader("service.web"), autoescape=True, undefined=StrictUndefined)


def render_report(model: Model, findings: Findings, title: str | None = None) -> str:
    return _TEMPLATES.get_template("report.html").render(title=title or "Segments", report=findings.report)

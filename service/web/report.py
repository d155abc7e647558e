"""A model's report, as one self-contained HTML file."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from engine.segments.model import Model
from engine.segments.report import Findings
from service.advice import IN_WORDS
from service.web import wording
from service.web.canvas import chart
from service.web.charts import draw_charts
from service.web.heat import COLUMNS_ACROSS, SHADES, heat_map
from service.web.migration import migration
from service.web.segments import FEW_SEGMENTS, card_width, shown_segments
from service.web.style import REPORT_CSS, REPORT_POLICY
from service.web.trace import trace_tables

_TEMPLATES = Environment(
    loader=PackageLoader("service.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_FILTERS = wording.number, wording.percent, wording.counted, wording.clipped, wording.breakable
_TEMPLATES.filters |= {function.__name__: function for function in _FILTERS}
_TEMPLATES.globals |= {
    "css": Markup(REPORT_CSS),
    "policy": REPORT_POLICY,
    "shades": SHADES,
    "columns_across": COLUMNS_ACROSS,
    "few_segments": FEW_SEGMENTS,
    "nothing": wording.NOTHING,
}


def render_report(model: Model, findings: Findings, title: str | None = None) -> str:
    """Every part is capped, so neither the file's size nor the time it takes grows with the model past a point."""
    report = findings.report
    segments = shown_segments(report)
    return _TEMPLATES.get_template("report.html").render(
        title=title or "Segment report",
        model=model,
        report=report,
        picture=findings.picture,
        clustered=sum(cluster.size for cluster in model.clusters),
        segments=segments,
        card_width=card_width(segments),
        warnings=IN_WORDS.warnings(model.warnings),
        heat=heat_map(report, segments),
        charts=draw_charts(findings, segments),
        migration=migration(report),
        trace=trace_tables(model.preparation, report),
    )


def warm_up() -> None:
    """Loads the templates, the fonts and the SVG writer."""
    for name in _TEMPLATES.list_templates():
        _TEMPLATES.get_template(name)
    chart(lambda axes: None)

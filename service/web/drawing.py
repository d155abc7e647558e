"""Drawing as the API asks it of an offload process. Matplotlib is imported there, and never in the API itself."""

from engine.segments.model import Model
from engine.segments.report import Findings


def draw_report(model: Model, findings: Findings, title: str | None) -> str:
    from service.web.report import render_report

    return render_report(model, findings, title)


def warm_up_drawing() -> None:
    from service.web.report import warm_up

    warm_up()

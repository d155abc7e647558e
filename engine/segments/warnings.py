"""What may make a result poor, each with the option that mends it."""

import json
from collections.abc import Iterator

from engine.errors import quoted
from engine.preparation.learning import Shape
from engine.preparation.plan import NumberFeature
from engine.segments.model import Model, Notice
from engine.segments.report import Report

MOST_OF_A_KIND = 5
MANY_MISSING, MANY_CAPPED = 0.1, 0.02
# About what k-means scores on noise, by the number of dimensions. From 0.25 down is weak by Kaufman and Rousseeuw.
SILHOUETTE_OF_NOISE = {1: 0.63, 2: 0.43, 3: 0.3}
WEAK_SILHOUETTE = 0.25


def warnings(model: Model, report: Report, shapes: dict[str, Shape], repeating_id: str | None) -> list[Notice]:
    clustered = sum(cluster.size for cluster in model.clusters)
    kinds = [
        _repeated_ids(repeating_id),
        _placeholders(shapes),
        _dominant_column(model, report, shapes),
        _skewed_columns(shapes),
        _imputed_cells(model, clustered),
        _capped_cells(model, clustered, shapes),
        _dropped_rows(model, clustered),
        _lopsided_clusters(model, report),
        _weak_structure(model, clustered),
        _no_convergence(model),
    ]
    return [notice for kind in kinds for notice in list(kind)[:MOST_OF_A_KIND]]


def _column_option(name: str, **option: object) -> str:
    return json.dumps({"columns": {name: option}}, ensure_ascii=False)[1:-1]


def _repeated_ids(name: str | None) -> Iterator[Notice]:
    if name is not None:
        message = (
            f"Ids repeat in {quoted(name)}, so the rows look like orders or events, not customers. "
            "To segment customers, first sum the table up to one row for each."
        )
        yield Notice(code="repeated_ids", message=message, column=name)


def _placeholders(shapes: dict[str, Shape]) -> Iterator[Notice]:
    for value in dict.fromkeys(shape.placeholder for shape in shapes.values() if shape.placeholder is not None):
        name, *others = (name for name, shape in shapes.items() if shape.placeholder == value)
        where = quoted(name) + (f" and {len(others)} more" if others else "")
        message = f"{value:.0f} repeats in {where}, apart from the other values. If it means missing,"
        yield Notice(code="placeholder_value", message=f"{message} upload with null set to it.", column=name)


def _dominant_column(model: Model, report: Report, shapes: dict[str, Shape]) -> Iterator[Notice]:
    if len(shapes) < 2:
        return
    widest = max(shapes, key=lambda name: shapes[name].variance)
    share = shapes[widest].variance / (sum(shape.variance for shape in shapes.values()) or 1)
    importances = [column for column in report.population if column.used]
    if share > 0.9:
        remedy = 'Use "scale": "auto", or lower' if model.options.scale == "none" else "Lower"
        message = f"{quoted(widest)} holds {share:.0%} of the variance, so it decides the clusters. {remedy} its weight"
        yield Notice(code="dominant_column", message=f"{message}: {_column_option(widest, weight=0.5)}.", column=widest)
    elif len(importances) > 2 and importances[0].importance > 0.7 and importances[1].importance < 0.05:
        name = importances[0].column
        message = f"The clusters only repeat {quoted(name)}. To see what else divides the rows, put it in exclude."
        yield Notice(code="dominant_column", message=message, column=name)


def _skewed_columns(shapes: dict[str, Shape]) -> Iterator[Notice]:
    for name, shape in shapes.items():
        if shape.long_tailed and shape.log_helps and shape.placeholder is None:
            message = f"{quoted(name)} is heavily skewed, so its few extreme values outweigh the rest. Try"
            yield Notice(
                code="skewed_column", message=f"{message} {_column_option(name, transform='log')}.", column=name
            )


def _numbers(model: Model) -> list[NumberFeature]:
    return [feature for feature in model.preparation.features if isinstance(feature, NumberFeature)]


def _imputed_cells(model: Model, rows: int) -> Iterator[Notice]:
    for number in _numbers(model):
        if number.imputed_cells > MANY_MISSING * rows:
            message = (
                f"{number.imputed_cells:,} cells of {quoted(number.name)} ({number.imputed_cells / rows:.0%}) were "
                'missing and got the median. Put it in exclude, or use "missing": "drop".'
            )
            yield Notice(code="many_imputed", message=message, column=number.name)


def _capped_cells(model: Model, rows: int, shapes: dict[str, Shape]) -> Iterator[Notice]:
    for number in _numbers(model):
        if number.capped_cells > max(2, MANY_CAPPED * rows) and shapes[number.name].placeholder is None:
            log = f"{_column_option(number.name, transform='log')} or " if shapes[number.name].log_helps else ""
            message = (
                f"{number.capped_cells:,} cells of {quoted(number.name)} ({number.capped_cells / rows:.1%}) were "
                f"capped at 4 deviations. Try {log}another scale."
            )
            yield Notice(code="many_capped", message=message, column=number.name)


def _dropped_rows(model: Model, clustered: int) -> Iterator[Notice]:
    if (dropped := model.rows - clustered) > MANY_MISSING * model.rows:
        message = f"{dropped:,} rows ({dropped / model.rows:.0%}) have a gap and got no label."
        yield Notice(code="many_dropped", message=f'{message} Use "missing": "impute", or exclude the gappy columns.')


def _lopsided_clusters(model: Model, report: Report) -> Iterator[Notice]:
    remedy = "Try a log transform or a clip on skewed columns, or"
    if tiny := [cluster for cluster in report.clusters if cluster.share < min(0.02, 0.1 / model.k)]:
        listed = ", ".join(f"{cluster.id} ({cluster.size:,})" for cluster in tiny[:MOST_OF_A_KIND])
        message = f"These clusters have very few rows, which may just be outliers: {listed}. {remedy} a smaller k."
        yield Notice(code="tiny_cluster", message=message)
    largest = max(report.clusters, key=lambda cluster: cluster.share)
    if model.k > 1 and largest.share > (0.9 if model.k == 2 else 0.8):
        message = f"Cluster {largest.id} holds {largest.share:.0%} of the rows. {remedy} a larger k."
        yield Notice(code="dominant_cluster", message=message)


def _weak_structure(model: Model, rows: int) -> Iterator[Notice]:
    least = SILHOUETTE_OF_NOISE.get(model.preparation.width, WEAK_SILHOUETTE)
    if model.silhouette is not None and rows >= 30 and model.silhouette < least:
        message = (
            f"The silhouette is {model.silhouette:.2f}: the clusters divide the rows, but no clear gaps lie between "
            "them. Fewer, more telling features, or pca, may separate them better."
        )
        yield Notice(code="weak_structure", message=message)


def _no_convergence(model: Model) -> Iterator[Notice]:
    if not model.converged:
        message = f"Rows were still moving after {model.iterations} iterations. Raise max_iter."
        yield Notice(code="not_converged", message=message)

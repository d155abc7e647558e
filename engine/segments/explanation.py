"""From the engine's bare clusters to a model and a report that people can read."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.preparation.plan import Plan
from engine.preparation.selection import Selection
from engine.quality import Scores, Silhouette
from engine.segments.centroids import centroids
from engine.segments.drift import baseline
from engine.segments.lineage import Numbering
from engine.segments.members import Members
from engine.segments.model import Cluster
from engine.segments.naming import default_names, description, traits
from engine.segments.outliers import outlier_distances
from engine.segments.profiles import Profiles
from engine.segments.report import ClusterReport, Histogram, PopulationColumn
from engine.segments.scorer import Assignment
from engine.segments.summaries import NumberSummary, summarise
from engine.stages import Pulse
from engine.tables import Table


@dataclass(frozen=True)
class Partition:
    """The training rows, assigned to numbered clusters and measured."""

    plan: Plan
    centers: Floats  # (k, plan.width), by slot.
    numbering: Numbering
    assignment: Assignment
    members: Members
    scores: Scores
    silhouette: Silhouette


@dataclass(frozen=True)
class Explanation:
    clusters: list[Cluster]
    reports: list[ClusterReport]
    population: list[PopulationColumn]
    baseline: list[Histogram]


def explain(table: Table, selection: Selection, partition: Partition, pulse: Pulse) -> Explanation:
    plan, members, ids = partition.plan, partition.members, partition.numbering.ids
    summaries = summarise(table, selection.features | selection.bystanders, members, pulse)
    profiles = Profiles(summaries, list(selection.features), members.k)
    columns = [profiles.of_cluster(slot) for slot in range(members.k)]
    flags = {name for name, summary in summaries.items() if isinstance(summary, NumberSummary) and summary.flag}
    traits_by_id = {cluster_id: traits(profile, flags) for cluster_id, profile in zip(ids, columns, strict=True)}

    old = [cluster for cluster, _ in partition.numbering.forerunners.values()]
    given = {cluster.id: cluster.name for cluster in old if cluster.renamed}
    unnamed = {cluster_id: found for cluster_id, found in traits_by_id.items() if cluster_id not in given}
    names = given | default_names(unnamed, {c.id: c.name for c in old if not c.renamed}, set(given.values()))

    fences = outlier_distances(members, partition.assignment.reaches)
    far = partition.assignment.reaches > np.append(fences, np.inf)[members.slots]
    outliers = np.bincount(members.slots[far], minlength=members.k)
    typical = profiles.typical_rows(table, members, partition.assignment.distances, plan.id_column)
    shares = members.totals / members.totals.sum()
    clusters, reports = [], []
    for slot, (cluster_id, centroid) in enumerate(zip(ids, centroids(plan, partition.centers, summaries), strict=True)):
        size = int(members.sizes[slot])
        clusters.append(
            Cluster(
                id=cluster_id,
                name=names[cluster_id],
                renamed=cluster_id in given,
                size=size,
                centroid=centroid,
                center=partition.centers[slot].tolist(),
                outlier_distance=fences[slot],
            )
        )
        reports.append(
            ClusterReport(
                id=cluster_id,
                name=names[cluster_id],
                size=size,
                weight=members.totals[slot],
                share=shares[slot],
                wcss=partition.scores.cluster_wcss[slot],
                silhouette=None if partition.silhouette.score is None else partition.silhouette.by_cluster[slot],
                outliers=int(outliers[slot]),
                description=description(traits_by_id[cluster_id], shares[slot]),
                profile=columns[slot],
                typical_row=typical.get(slot),
            )
        )
    return Explanation(clusters, reports, profiles.of_population(), baseline(plan, table, members, summaries))

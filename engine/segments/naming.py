"""Descriptions and default names, from the profiles."""

from collections import Counter

from engine.preparation.plan import level_key
from engine.segments.report import ClusterColumn

NOTABLE, STRIKING = 0.35, 1.3  # Contrasts, in deviations.
TRAITS_IN_A_DESCRIPTION = 4
LONGEST_WORD = 32
VAGUE_LEVELS = {
    "true",
    "false",
    "other",
    "others",
    "unknown",
    "none",
    "high",
    "medium",
    "low",
    "basic",
    "success",
    "failure",
}


def traits(profile: list[ClusterColumn], flags: set[str]) -> list[str]:
    """What sets a cluster apart on the columns that were clustered, the strongest first."""
    level_uses = Counter(level for column in profile for level in column.shares or ())
    notable = [column for column in profile if column.used and abs(column.contrast) >= NOTABLE]
    found = [_trait(column, column.column in flags, level_uses) for column in notable]
    if found:
        return found
    return [
        f"average {_short(column.column)}" for column in reversed(profile) if column.used and column.mean is not None
    ][:1]


def description(traits: list[str], share: float) -> str:
    return ", ".join(traits[:TRAITS_IN_A_DESCRIPTION]) or f"{share:.0%} of the rows, with no column that stands out"


def default_names(traits_by_id: dict[int, list[str]], former: dict[int, str], taken: set[str]) -> dict[int, str]:
    """A distinct name for each cluster. One that continues keeps its `former` name while that is true of it."""
    names = {
        cluster_id: name
        for cluster_id, name in former.items()
        if name not in taken and name in _candidates(cluster_id, traits_by_id[cluster_id], name)
    }
    taken = taken | set(names.values())
    for cluster_id, found in traits_by_id.items():
        if cluster_id not in names:
            names[cluster_id] = next(name for name in _candidates(cluster_id, found) if name not in taken)
            taken.add(names[cluster_id])
    return names


def _candidates(cluster_id: int, traits: list[str], former: str = "") -> list[str]:
    names = [_capitalised(", ".join(traits[:count])) for count in (2, 3) if traits] or [f"Cluster {cluster_id}"]
    names += [f"{names[0]} ({number})" for number in range(cluster_id, cluster_id + 20)]
    still_true = {trait.lower().removeprefix("very ") for trait in traits}
    if all(part.removeprefix("very ") in still_true for part in former.lower().split(", ")):
        names.append(former)
    return names


def _trait(column: ClusterColumn, flag: bool, level_uses: Counter[str]) -> str:
    name = _short(column.column)
    if column.shares is not None:
        if column.level is None:
            return f"{'mostly' if column.missing >= 0.6 else 'often'} no {name}"
        level = column.level
        speaks_for_itself = len(level) > 3 and level[0].isalpha() and level_key(level) not in VAGUE_LEVELS
        label = _short(level) if speaks_for_itself and level_uses[level] == 1 else f"{name} {_short(level)}"
        return f"{'mostly' if column.shares.get(level, 0) >= 0.6 else 'often'} {label}"
    if flag and column.mean is not None:
        if column.contrast > 0:
            return f"{'mostly' if column.mean >= 0.6 else 'more often'} {name}"
        return f"{'rarely' if column.mean <= 0.2 else 'less often'} {name}"
    return f"{'very ' * (abs(column.contrast) >= STRIKING)}{'high' if column.contrast > 0 else 'low'} {name}"


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= LONGEST_WORD else text[: LONGEST_WORD - 1] + "…"


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]

"""Descriptions and default names, from the profiles."""

from collections.abc import Iterator
from itertools import count

from engine.preparation.plan import level_key
from engine.segments.report import ClusterColumn

SLIGHT, NOTABLE, STRIKING = 0.2, 0.35, 1.3  # Contrasts, in deviations.
MOSTLY, OFTEN, RARELY = 0.6, 0.3, 0.2  # Shares of a cluster's rows.
TRAITS_IN_A_DESCRIPTION = 4
LONGEST_WORD, LONG_NAME = 32, 56
VAGUE_LEVELS = {"true", "false", "other", "others", "unknown", "none", "high", "medium", "basic", "success", "failure"}


def traits(profile: list[ClusterColumn], flags: set[str]) -> list[str]:
    """What sets a cluster apart on the columns that were clustered, the strongest first."""
    # A level needs its column's name if some other column has it without standing out for it.
    ambiguous = {level for column in profile for level in column.shares or () if level != column.level}
    found: dict[str, str] = {}
    told = {_footprint(column) for column in profile if column.used and column.level and _is_telling(column.level)}
    for column in profile:
        if column.used and abs(column.contrast) >= NOTABLE:
            # A telling level, such as "No internet service", is said once for all the columns that have it.
            subject = column.level if column.level and _is_telling(column.level) else column.column
            if column.level and not _is_telling(column.level) and _footprint(column) in told:
                continue  # "InternetService = No" would only say it again.
            trait = _number_trait(column, flags) if column.shares is None else _level_trait(column, ambiguous)
            found.setdefault(subject, trait)
    numbers = [column for column in profile if column.used and column.mean is not None]
    slight = [_number_trait(column, flags) for column in numbers[:1] if abs(column.contrast) >= SLIGHT]
    return list(found.values()) or slight or [f"average {_short(column.column)}" for column in numbers[-1:]]


def description(traits: list[str], share: float) -> str:
    return ", ".join(traits[:TRAITS_IN_A_DESCRIPTION]) or f"{share:.0%} of the rows, with no column that stands out"


def default_names(traits_by_id: dict[int, list[str]], former: dict[int, str], taken: set[str]) -> dict[int, str]:
    """A distinct name for each cluster. One that continues keeps its `former` name while that is true of it."""
    names = {i: name for i, name in former.items() if name not in taken and _is_true(name, traits_by_id[i])}
    if len(traits_by_id) == 1 and not taken:
        return dict.fromkeys(traits_by_id, "All rows")
    said = set(map(_meaning, [*taken, *names.values()]))
    for cluster_id, found in traits_by_id.items():
        if cluster_id not in names:
            names[cluster_id] = next(name for name in _candidates(cluster_id, found) if _meaning(name) not in said)
            said.add(_meaning(names[cluster_id]))
    return names


def _meaning(name: str) -> frozenset[str]:
    return frozenset(name.lower().split(", "))


def _candidates(cluster_id: int, traits: list[str]) -> Iterator[str]:
    fewest = 2 if len(", ".join(traits[:2])) <= LONG_NAME else 1
    names = [", ".join(traits[:many]) or f"cluster {cluster_id}" for many in (fewest, fewest + 1)]
    names = [name[0].upper() + name[1:] for name in names]
    yield from names
    yield from (f"{names[0]} ({number})" for number in count(cluster_id))


def _is_true(name: str, traits: list[str]) -> bool:
    def plain(trait: str) -> str:
        return trait.lower().removeprefix("very ").removeprefix("more ")

    return set(map(plain, name.split(", "))) <= set(map(plain, traits))


def _number_trait(column: ClusterColumn, flags: set[str]) -> str:
    name, above = _short(column.column), column.contrast > 0
    if column.column in flags and column.mean is not None:
        if above:
            return f"{'mostly' if column.mean >= MOSTLY else 'more often'} {name}"
        return f"{'rarely' if column.mean <= RARELY else 'less often'} {name}"
    degree = "very " if abs(column.contrast) >= STRIKING else "slightly " if abs(column.contrast) < NOTABLE else ""
    return f"{degree}{'high' if above else 'low'} {name}"


def _level_trait(column: ClusterColumn, ambiguous: set[str]) -> str:
    name, level = _short(column.column), column.level
    if level is None:
        share, label = column.missing, f"no {name}"
    else:
        share = (column.shares or {}).get(level, 0)
        label = _short(level) if _is_telling(level) and level not in ambiguous else f"{name} = {_short(level)}"
    return f"{'mostly' if share >= MOSTLY else 'often' if share >= OFTEN else 'more often'} {label}"


def _footprint(column: ClusterColumn) -> tuple[float, float]:
    """Equal for two levels that the same rows have."""
    return round(column.contrast, 9), round((column.shares or {}).get(column.level or "", 0), 9)


def _is_telling(level: str) -> bool:
    """Whether a level makes sense without its column's name, as Berlin does and Yes doesn't."""
    return len(level) > 3 and level[0].isalpha() and level_key(level) not in VAGUE_LEVELS


def _short(text: str) -> str:
    """Cut in the middle, because a survey's questions often differ only at their ends."""
    text = " ".join(text.split())
    return text if len(text) <= LONGEST_WORD else f"{text[: LONGEST_WORD // 2 - 1]}…{text[-LONGEST_WORD // 2 :]}"

"""How a whole job tells its caller where it is. The caller may raise from there to stop the job."""

from collections.abc import Callable
from dataclasses import dataclass

Pulse = Callable[[], None]
OnStage = Callable[[str, float], None]  # The stage's name, and the share of the whole job that is done.


@dataclass(frozen=True)
class Stage:
    """A part of a job that takes it from `start` to `end` of the way."""

    on_stage: OnStage
    name: str
    start: float
    end: float

    def __post_init__(self) -> None:
        self()

    def __call__(self, done: float = 0.0) -> None:
        self.on_stage(self.name, self.start + done * (self.end - self.start))

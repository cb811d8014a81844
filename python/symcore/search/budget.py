"""What a search may spend, on one clock."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, field

from symcore.options import Options

DEFAULT_MAX_EVALS = 20_000_000
UNLIMITED_EVALS = 2**62
UNBUDGETED_EVALS = 1_500_000  # of which a trial gets its share, if the user has set no budget


@dataclass
class Budget:
    deadline: float = math.inf  # by time.monotonic
    limit: int | None = None  # in evaluations
    spent: int = 0
    start: float = field(default_factory=time.monotonic)

    @classmethod
    def of(cls, options: Options, start: float | None = None) -> Budget:
        start = time.monotonic() if start is None else start
        return cls(start + (options.time_limit or math.inf), options.max_evals, start=start)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.start

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    @property
    def evaluations_left(self) -> int:
        unset = DEFAULT_MAX_EVALS if self.is_open else UNLIMITED_EVALS
        return min(unset if self.limit is None else self.limit, UNLIMITED_EVALS) - self.spent

    @property
    def is_timed(self) -> bool:
        return math.isfinite(self.deadline)

    @property
    def is_open(self) -> bool:
        """A budget that the user sets is spent. With none, a search ends when it stalls."""
        return self.limit is None and not self.is_timed

    @property
    def is_spent(self) -> bool:
        return self.evaluations_left <= 0 or self.seconds_left <= 0

    def part(self, share: float) -> Budget:
        """This share of the whole, or what is left of it. It counts on from what is spent."""
        seconds = min(self.seconds_left, share * (self.deadline - self.start))
        whole = self.spent + self.evaluations_left
        limit = min(whole, self.spent + int(share * whole))
        return Budget(time.monotonic() + seconds, limit, self.spent, self.start)

    def trial(self, share: float) -> Budget:
        """The same, for a search that must be short even where the user has set no budget."""
        return self.part(share * (UNBUDGETED_EVALS / DEFAULT_MAX_EVALS if self.is_open else 1))

"""Trying many cases of one test, or a seeded sample of them."""

import random
from collections.abc import Callable, Sequence
from typing import TypeVar

Case = TypeVar("Case")


def sweep(cases: Sequence[Case], attempt: Callable[[Case], None]) -> list[str]:
    """Goes on after a failure, so that one run shows them all."""
    failures = []
    for case in cases:
        try:
            attempt(case)
        except (AssertionError, ValueError) as failure:
            failures.append(f"{case}: {' '.join(str(failure).split())[:300]}")
    print(f"{len(cases)} cases")
    return failures


def choose(cases: list[Case], most: int | None) -> list[Case]:
    return cases if most is None or most >= len(cases) else random.Random(0).sample(cases, most)

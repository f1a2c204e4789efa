"""Running jobs in other processes. Threads would only take turns at a user's Python code."""

import os
import pickle
import time
from collections.abc import Callable, Sequence

from roughkit.errors import InputError
from roughkit.execution import current_workers, map_jobs, report, serially

_WORTH_PROCESSES = 3.0
"""About the seconds that starting them takes."""


def map_in_processes[Item, Answer](
    function: Callable[[Item], Answer], items: Sequence[Item], stage: str, jobs: int | None
) -> list[Answer]:
    """Apply `function` to every item, on one thread each, and return the answers in order.

    A cluster gets the jobs if there is one. Otherwise `jobs` processes do. By default this process
    makes a start, and hands over to one per core if the work turns out to be long.
    """
    import joblib

    if current_workers():
        return map_jobs(function, items, stage)
    count, answers = jobs or os.process_cpu_count() or 1, list[Answer]()
    deadline = time.monotonic() + (0 if jobs else _WORTH_PROCESSES)
    for item in items:
        if min(count, len(items) - len(answers)) > 1 and time.monotonic() >= deadline:
            break
        report(stage, len(answers), len(items))
        answers.append(serially(function, item))
    if left := items[len(answers) :]:
        # Without `max_nbytes`, joblib would write the user's rows to temporary files.
        run = joblib.Parallel(min(count, len(left)), return_as="generator", max_nbytes=None)
        try:
            for answer in run(joblib.delayed(serially)(function, it) for it in left):
                answers.append(answer)
                report(stage, len(answers), len(items))
        except pickle.PicklingError as error:
            raise InputError(
                "a function cannot be sent to other processes; give `jobs=1`"
            ) from error
    return answers

"""Racing `compare` with a script on generated tables, as a command and in Python."""

import json
import sys
from functools import partial

import pandas as pd
from common import HARNESS, in_turn, report, scratch, timed, timed_command

import harness


def race(task, table, script, agree, sizes, **options):
    """`script(frame)` is the peer, and `agree(our scores, its result)` checks that both did the same job.

    The calling file is also the peer's command, when it is given a CSV file.
    """
    if sys.argv[1:]:
        print(json.dumps(script(pd.read_csv(sys.argv[1]))))
        return
    ours = partial(harness.compare, task=task, cache=False, **options)
    flags = [f"--{name}={value}" for name, value in options.items()]
    command = [*HARNESS, "compare", "t.csv", "--task", task, *flags, "--no-cache", "--no-report", "--json"]
    peer = [sys.executable, sys.modules["__main__"].__file__, "t.csv"]
    with scratch():
        # The Python timings leave out imports and the start of workers, on both sides.
        ours(table(1000)), script(table(1000))
        for rows in sizes:
            frame = table(rows)
            frame.to_csv("t.csv", index=False)
            mine, theirs = in_turn(partial(timed_command, command), partial(timed_command, peer))
            agree(pd.DataFrame(json.loads(mine.result)["scores"]), json.loads(theirs.result))
            report(f"{task}, {rows:,} rows, CLI", mine, theirs, 2)
            mine, theirs = in_turn(partial(timed, partial(ours, frame)), partial(timed, partial(script, frame)))
            agree(mine.result.scores, theirs.result)
            report(f"{task}, {rows:,} rows, Python", mine, theirs, 2)
        report(f"{task}, 1,000,000 rows, Python", timed(partial(ours, table(1_000_000))))

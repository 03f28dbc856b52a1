"""The default suite from a cold cache and again, and the time to the first line of help."""

from common import HARNESS, report, scratch, timed_command

with scratch():
    report("harness --help", timed_command([*HARNESS, "--help"]))
    report("starter, cold cache, with its report", timed_command([*HARNESS, "bench", "starter"]))
    report("starter, unchanged rerun", timed_command([*HARNESS, "bench", "starter"]))

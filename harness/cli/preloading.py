"""Imported by the fork server alone, and on import loads the libraries of the tasks that a command expects."""

import gc
import os

gc.disable()

from harness.cli.warming import TASKS  # noqa: E402
from harness.engine import worker  # noqa: E402
from harness.tasks import modules_of  # noqa: E402

worker.warm_up(module for task in os.environ[TASKS].split() for module in modules_of(task))

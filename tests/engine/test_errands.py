import os
import time
from pathlib import Path

import pytest

from harness.engine.errands import spread


def test_helpers_share_the_work_and_what_kills_one_is_done_here(monkeypatch):
    Path("chore.py").write_text(
        "import os, pathlib, time\n"
        "def chore(item):\n"
        "    number, home = item\n"
        "    if os.getpid() != home and number == 1:\n"
        "        pathlib.Path('died').touch()\n"
        "        os._exit(1)\n"
        "    while number == 0 and not pathlib.Path('died').exists():\n"
        "        time.sleep(0.05)\n"
        "    return number, os.getpid() == home\n"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    from chore import chore

    found = spread(chore, [(number, os.getpid()) for number in range(4)], 1, "chore")
    assert found == [(0, True), (1, True), (2, False), (3, False)]


def test_an_error_reaches_the_caller():
    with pytest.raises(ValueError, match="non-negative"):
        spread(time.sleep, [0, -1], 0, "time")

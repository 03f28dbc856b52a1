"""How to read a user's file, where the file itself cannot say. These are also flags of `harness compare`."""

from harness.contract.options import Strict


class ReadOptions(Strict):
    pass

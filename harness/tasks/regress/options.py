from harness.tasks.supervised.options import LadderOptions


class Options(LadderOptions):
    pass

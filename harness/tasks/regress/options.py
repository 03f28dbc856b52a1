from harness.tasks.tabular.ladder_options import LadderOptions


class Options(LadderOptions):
    pass

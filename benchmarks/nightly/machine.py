"""The long form of the tests' state machine: a folder against a plain model of what must be stored, shown and gone.

    python -m benchmarks.nightly.machine [--steps 2000] [--seed 0]

A step is one command. A difference from the model ends the run, and prints the steps that led to it.
"""

import argparse

from benchmarks.measure import report
from tests.folder_machine import FolderMachine, run_machine

_KILLED = "of those, killed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    done, number = FolderMachine.done, args.seed
    while done.total() - done[_KILLED] < args.steps:
        run_machine(folders=12, steps=25, number=(number := number + 1))
        report("Steps with no difference from the model", [{"in all": done.total() - done[_KILLED], **done}])


if __name__ == "__main__":
    main()

"""Runs the real command, and kills it with SIGKILL at one fault point.

Usage: armed.py POINT OCCURRENCE ARGUMENT...
"""

import itertools
import os
import signal
import sys

from dsdesk.__main__ import main
from dsdesk.engine import fault_points

if __name__ == "__main__":
    fatal, occurrence = fault_points.FaultPoint(sys.argv[1]), int(sys.argv[2])
    del sys.argv[1:3]
    passes = itertools.count(1)

    def die(point):
        if point is fatal and next(passes) == occurrence:
            os.kill(os.getpid(), signal.SIGKILL)

    fault_points.observers.append(die)
    main()

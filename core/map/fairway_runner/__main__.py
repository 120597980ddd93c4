"""Run as a script, so that nothing need be installed in the user's Python."""

import os
import sys

if __name__ == "__main__":
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [os.path.dirname(here), *(path for path in sys.path if path != here)]
    if sys.argv[1:] == ["transform"]:
        from fairway_runner.transform import serve
    elif sys.argv[1:] == ["recode"]:
        from fairway_runner.recode import serve
    else:
        from fairway_runner.server import serve

    del sys.path[0]
    serve()

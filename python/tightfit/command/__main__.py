"""The Python API starts the command here. The first argument lists the frames as JSON, and the command line follows."""

import sys

from tightfit.command.launcher import launch

launch(sys.argv[2:], frames=sys.argv[1])

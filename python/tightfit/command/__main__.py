"""The Python API starts the command here. The first argument lists the frames as JSON, and the command line follows."""

import json
import sys

from tightfit.command.launcher import launch
from tightfit.manifest import Manifest

launch(sys.argv[2:], Manifest(frames=json.loads(sys.argv[1]), python_listens=True))

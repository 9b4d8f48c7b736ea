"""This package converts the tables that the engine cannot read. The command and the Python API both use it."""

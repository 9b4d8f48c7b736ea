"""This package is the `tightfit` command, which provides what a job needs and then becomes the engine."""

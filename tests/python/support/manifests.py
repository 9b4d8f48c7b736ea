"""This module stands in for the Python command, in tests that start the engine by itself."""

from tightfit.manifest import Download, Manifest


def manifest_flag(folder, **fields):
    """Writes a manifest in the folder, and gives the last word of the command line."""
    (folder / "launch.json").write_text(Manifest(**fields).to_json())
    return f"--manifest={folder / 'launch.json'}"


def downloads(flag, folders):
    return [Download(flag=flag, name=name, folder=str(own), modules_are_unknown=False) for name, own in folders.items()]

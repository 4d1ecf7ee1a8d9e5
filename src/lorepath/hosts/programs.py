"""The search for a program by its name. The working folder may be a stranger's repository, and is never searched."""

import os


def program_folders() -> list[str]:
    """Return the folders of the PATH that do not depend on the working folder."""
    return list(filter(os.path.isabs, os.get_exec_path()))


def find_program(name: str) -> str | None:
    """Return a program's full path. On Windows, both `shutil.which` and a bare name try the working folder first."""
    lacks_ending = os.name == "nt" and not os.path.splitext(name)[1]
    endings = os.environ.get("PATHEXT", ".EXE").split(os.pathsep) if lacks_ending else [""]
    paths = (os.path.join(folder, name + ending) for folder in program_folders() for ending in endings)
    return next((each for each in paths if os.path.isfile(each) and os.access(each, os.X_OK)), None)

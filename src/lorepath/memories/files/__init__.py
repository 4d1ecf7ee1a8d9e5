"""Where the work goes: the files of a checkout that a task is likely to change, and why."""

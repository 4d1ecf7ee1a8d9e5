"""`sync`: one memory on several machines, through a folder that something else carries."""

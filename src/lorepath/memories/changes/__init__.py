"""From a line to its reason: blame, the thread that made a commit, and the decisions found along the way."""

"""Where a call is made from: the user's settings, the project, and the view of the store that follows."""

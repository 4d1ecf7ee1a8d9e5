"""One module for each host that `lorepath install` takes, under that name. Each has a `HOST`, and imports little."""

"""Ranking: BM25 over the index, with scores flowing along the graph."""

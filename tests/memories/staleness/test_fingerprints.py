from hypothesis import given
from hypothesis import strategies as st

from lorepath.memories.staleness.fingerprints import Span, locate, take

# So few distinct lines that most spans have copies.
LINES = st.lists(st.sampled_from(["", "a", "b", "c"]), min_size=1, max_size=12)


def span_in(lines, data):
    start = data.draw(st.integers(1, len(lines)))
    return Span(start, data.draw(st.integers(start, len(lines))))


@given(LINES, LINES, LINES, st.data())
def test_lines_added_above_and_below_never_lose_a_citation(lines, above, below, data):
    span, grown = span_in(lines, data), [*above, *lines, *below]
    assert locate(take(lines, span), grown).of(grown) == span.of(lines)


@given(LINES, st.data())
def test_an_edit_inside_a_citation_is_seen_however_many_copies_there_are(lines, data):
    span, edited = span_in(lines, data), list(lines)
    edited[data.draw(st.integers(*span)) - 1] = "edited"
    assert locate(take(lines, span), edited) is None

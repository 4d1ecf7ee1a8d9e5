"""What a person can do with an item as it stands. Its kind's row says what is possible at all."""

from lorepath.model.data import ReasoningData
from lorepath.model.items import Item
from lorepath.model.kinds import ACCEPT, CLOSE, CONFIRM, DISMISS, REVIEW, Kind, kind_of
from lorepath.model.lessons import DISMISSED


def actions_of(item: Item) -> list[str]:
    kind, data = kind_of(item.kind), ReasoningData.of(item)
    # What is only counted is no one's statement, but a request is counted from the person's own words.
    is_stated = not data.counted or item.kind == Kind.REQUEST
    in_review = kind.has(REVIEW) and is_stated and item.status != "approved"
    # A record's status is changed in its file.
    undecided = kind.has(ACCEPT) and item.origin != "document" and (data.found or item.status == "proposed")
    offered = {
        "approve": in_review,
        "reject": in_review and item.status != "rejected",
        "accept": undecided,
        "decline": undecided and item.status != "rejected",
        "confirm": kind.has(CONFIRM) and item.stale,
        "close": kind.has(CLOSE) and item.status == "open",
        "dismiss": kind.has(DISMISS) and item.status != DISMISSED,
        "forget": True,
    }
    return [name for name, is_offered in offered.items() if is_offered]

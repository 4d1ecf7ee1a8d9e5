from hypothesis import given
from hypothesis import strategies as st

from lorepath.readers.documents.codeowners import is_codeowners, read_codeowners


def entries(text):
    return [(each.pattern, each.owners, each.line) for each in read_codeowners(text)]


def test_only_the_places_that_hosts_read_count():
    assert is_codeowners(".github/CODEOWNERS")
    assert not is_codeowners("vendor/lib/CODEOWNERS")


def test_github_entries_keep_order_escapes_and_unowned_paths():
    assert entries("# all\n* @dev b@x.test # not @qa\n/my\\ docs/\t@shop/docs\n/tmp/\n[Dd]ocs/ @ops") == [
        ("*", ("@dev", "b@x.test"), 2),
        ("/my\\ docs/", ("@shop/docs",), 3),
        ("/tmp/", (), 4),
        ("[Dd]ocs/", ("@ops",), 5),
    ]


def test_gitlab_sections_lend_their_owners():
    assert entries("^[Back end][2] @api\nsrc/\ndb/ @@maintainer\n!src/gen/\n[Other]\nlib/") == [
        ("src/", ("@api",), 2),
        ("db/", ("@@maintainer",), 3),
        ("src/gen/", (), 4),
        ("lib/", (), 6),
    ]


@given(st.text("[]^!#@\\ \na/*2"))
def test_any_text_gives_only_well_formed_owners(text):
    assert all("@" in owner for each in read_codeowners(text) for owner in each.owners)

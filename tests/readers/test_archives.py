import gzip
import io
import stat
import tarfile
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorepath.core.errors import ReadError
from lorepath.core.model.records import Skip
from lorepath.readers import limits
from lorepath.readers.archives import is_archive, members
from lorepath.readers.probe import probe

FORMS = ["zip", "tar", "gz", "bz2", "xz"]
LINK = None


def pack(path, form, files):
    if form == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, data in files.items():
                member = zipfile.ZipInfo(name)
                member.external_attr = (stat.S_IFLNK if data is LINK else stat.S_IFREG) << 16
                archive.writestr(member, data or b"target", zipfile.ZIP_DEFLATED)
        return path
    with tarfile.open(path, "w:" + form.removeprefix("tar")) as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.type, member.size = (tarfile.SYMTYPE, 0) if data is LINK else (tarfile.REGTYPE, len(data))
            archive.addfile(member, io.BytesIO(data or b""))
    return path


def unpack(path):
    return [each.reason if isinstance(each, Skip) else (each[0], each[1].read_bytes()) for each in members(path)]


@pytest.mark.parametrize("form", FORMS)
def test_only_safe_regular_members_are_yielded(tmp_path, form):
    unsafe = {"../a": b"x", "/a": b"x", "C:\\a": b"x", "b\\..\\..\\a": b"x", "link": LINK}
    path = pack(tmp_path / "bundle", form, {"./docs/é.md": b"one", "__MACOSX/._a": b"x", **unsafe})
    first, *skips = unpack(path)
    assert is_archive(probe(path))
    assert first == ("docs/é.md", b"one")
    assert ["was left out" in reason for reason in skips] == [True] * len(unsafe)


def test_one_member_is_on_disk_at_a_time(tmp_path):
    found = members(pack(tmp_path / "a", "gz", {"a.md": b"1", "b.md": b"2"}))
    (_, first), (_, second) = next(found), next(found)
    assert (first.exists(), second.exists(), second.name) == (False, True, "b.md")
    found.close()
    assert not second.parent.exists()


@pytest.mark.parametrize("form", ["zip", "gz"])
def test_an_archive_past_the_limit_is_refused_before_any_member(tmp_path, monkeypatch, form):
    monkeypatch.setattr(limits, "MAX_EXPANDED_BYTES", 5000)
    with pytest.raises(ReadError, match="expands past"):
        next(members(pack(tmp_path / "a", form, {"a": bytes(3000), "b": bytes(3000)})))


def test_a_cut_tar_file_gives_what_it_has_and_says_so(tmp_path):
    path = pack(tmp_path / "a", "tar", {"a": b"1", "b": b"2"})
    path.write_bytes(path.read_bytes()[:1100])
    assert unpack(path) == [("a", b"1"), "the rest of the tar file is damaged or missing"]


def test_office_documents_and_compressed_text_are_not_archives(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"words"))
    assert not is_archive(probe(tmp_path / "a.gz"))
    assert not is_archive(probe(pack(tmp_path / "a.docx", "zip", {"[Content_Types].xml": b"x"})))


@given(form=st.sampled_from(FORMS), start=st.integers(0, 220), noise=st.binary(min_size=1, max_size=4))
def test_damage_gives_safe_names_or_a_read_error(tmp_path, form, start, noise):
    path = pack(tmp_path / "a", form, {"a.md": b"one", "b.md": b"two"})
    data = path.read_bytes()
    path.write_bytes(data[:start] + noise + data[start + len(noise) :])
    with suppress(ReadError):
        assert not any(each[0].startswith(("/", "../")) for each in unpack(path))

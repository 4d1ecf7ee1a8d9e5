"""Keeping the sync folder free of forgotten text, and its files few. A file is replaced by a new one, never changed."""

from collections.abc import Sequence

from msgspec.structs import replace

from lorepath.admin.sync import incoming
from lorepath.admin.sync.bundles import Bundle, Head
from lorepath.admin.sync.ledger import Ledger
from lorepath.admin.sync.listing import CHANGES
from lorepath.admin.sync.projects import ProjectMap
from lorepath.admin.sync.state import GRACE
from lorepath.core.model.clock import to_datetime
from lorepath.core.secrets import redaction
from lorepath.store import versions
from lorepath.workspace.caller import Caller

# When a machine has this many files under this size, it makes one of them.
_MANY_FILES, _SMALL_BYTES = 64, 32_000


def tidy(caller: Caller, ledger: Ledger) -> list[str]:
    """Replace the files that hold forgotten text and those that are small, and say which must wait."""
    folder, progress, now = ledger.folder, ledger.progress, caller.now()
    span = versions.Span(progress.cleaned, progress.sent, progress.sent)
    is_all_due = progress.redactor != redaction.VERSION or caller.store.ask(versions.forgettings, span)
    if progress.redactor and is_all_due:  # A first sync has checked each file as it read or wrote it.
        progress.unclean = {name: now for name in folder.files if name.endswith(CHANGES)} | progress.unclean
        progress.waiting = set()
    progress.cleaned, progress.redactor = progress.sent, redaction.VERSION
    for name in [each for each in folder.files if each in progress.unclean and each in progress.files]:
        is_due = folder.is_own(name) or now - progress.unclean[name] >= GRACE
        if (is_due or name not in progress.waiting) and (bundle := ledger.read(name)):
            places = caller.store.ask(ProjectMap, caller.owner, bundle.projects)
            changes = caller.store.ask(incoming.cleaned, bundle.changes, places)
            if changes == list(bundle.changes):
                del progress.unclean[name]
            elif is_due:
                _replace(ledger, [name], replace(bundle, changes=changes))
            else:
                progress.waiting.add(name)
    _combine_small_files(ledger)
    progress.waiting &= set(folder.files)
    since: dict[str, int] = {}
    for name in sorted(progress.waiting, key=progress.unclean.__getitem__):
        since[name.partition("/")[0]] = progress.unclean[name]
    return [
        f"Files of {progress.heard[machine].name} still hold forgotten text, encrypted. Its next sync takes that out, "
        f"or else this machine's first after {to_datetime(time + GRACE):%Y-%m-%d}."
        for machine, time in since.items()
    ]


def _replace(ledger: Ledger, names: Sequence[str], bundle: Bundle) -> None:
    spans = [span for name in names if (span := ledger.progress.files.get(name))]
    whole = (min(after for after, _ in spans), max(last for _, last in spans)) if spans else None
    ledger.write(replace(bundle, replaces=names), whole)
    for name in names:
        ledger.folder.delete(name)


def _combine_small_files(ledger: Ledger) -> None:
    folder, progress = ledger.folder, ledger.progress
    own = [each for each in folder.files if folder.is_own(each) and each.endswith(CHANGES) and progress.files.get(each)]
    small = [each for each in own if 0 < folder.size_of(each) < _SMALL_BYTES] if len(own) >= _MANY_FILES else []
    if len(small) < _MANY_FILES:
        return
    bundles = {name: bundle for name in small if (bundle := ledger.read(name))}
    heads: dict[str, Head] = {}
    for bundle in bundles.values():
        heads |= {thread: max(head, heads.get(thread, head)) for thread, head in bundle.heads.items()}
    combined = Bundle(
        projects={key: each for bundle in bundles.values() for key, each in bundle.projects.items()},
        changes=[each for bundle in bundles.values() for each in bundle.changes],
        heads=heads,
    )
    if bundles:
        _replace(ledger, list(bundles), combined)

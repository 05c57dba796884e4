"""The column of a table that says which person, patient or clip each image is of."""

from dataclasses import replace

from robustlab.data.classes import class_name, some_of
from robustlab.data.readers.folders.file_index import FileIndex
from robustlab.data.readers.folders.label_files import LabelFiles
from robustlab.data.readers.listing import Listing
from robustlab.data.readers.stored import GroupColumn, ImageFiles, Stored
from robustlab.data.readers.tables import heading, label_in
from robustlab.errors import RobustLabError

# The widest first: one patient may have several lesions.
_KINDS = ("group", "patient", "person", "participant", "writer", "lesion", "video", "clip")
_HEADINGS = (*(kind + ending for kind in _KINDS for ending in ("", "id")), "subjectid")


def with_listed_groups(stored: Stored, listing: Listing, tables: LabelFiles) -> Stored:
    """From any table that names the images, whether or not it gives their labels."""
    headed = [
        (name, table, {heading(title): at for at, title in enumerate(table.header)})
        for name, own in tables.tables.items()
        for table in own
    ]
    wanted = next((each for each in _HEADINGS if any(each in h for *_, h in headed)), None)
    if wanted is None:
        return stored
    assert isinstance(stored.images, ImageFiles)
    index = FileIndex(listing.root, listing.top.all_files())
    groups: dict[str, str] = {}
    used: dict[str, str] = {}
    for name, table, headings in headed:
        if (at := headings.get(wanted, table.at)) == table.at:
            continue
        try:
            cells = table.cells(at, index)
        except RobustLabError:  # it is no table of these images, as `tables` has noted
            continue
        groups |= {file: class_name(cell) for file, cell in cells if file and label_in(cell)}
        used[name] = table.header[at]
    labelled = zip(stored.images.names, stored.labels, strict=True)
    pairs = {(label, groups[file]) for file, label in labelled if file in groups}
    if len(pairs) == len(dict(pairs)):  # it names the classes, or kinds of them
        return stored
    for name in used.keys() & tables.unused.keys():
        del tables.unused[name]
    place = f'the column "{next(iter(used.values()))}" of {some_of([*used], 3)}'
    return replace(stored, groups=GroupColumn(place, groups))

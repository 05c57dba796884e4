"""Small datasets for tests, and the calls that open them."""

import io
import json
import zipfile

import numpy as np
import PIL.Image

from robustlab.data import DataRequest, open_dataset
from robustlab.progress import Progress


def opened(*paths, **settings):
    return open_dataset(DataRequest(paths=tuple(map(str, paths)), **settings), Progress())


def noise(count, shape=(12, 12), seed=0):
    return np.random.default_rng(seed).integers(0, 256, (count, *shape), np.uint8)


def encoded(pixels, format="PNG", **options):
    picture = pixels if isinstance(pixels, PIL.Image.Image) else PIL.Image.fromarray(pixels)
    file = io.BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def fill(root, *folders, count=5, shape=(12, 12), seed=0):
    """`count` different PNGs in each of `folders`."""
    for number, folder in enumerate(folders):
        for index, image in enumerate(noise(count, shape, (seed, number))):
            put(root / folder / f"{index}.png", encoded(image))
    return root


def idx(array):
    code = {"u1": 0x08, "i4": 0x0C, "f4": 0x0D}[array.dtype.str[1:]]
    header = bytes([0, 0, code, array.ndim]) + np.array(array.shape, ">u4").tobytes()
    return header + array.astype(array.dtype.newbyteorder(">")).tobytes()


def arrow_table(path, class_names=None, **columns):
    """Parquet, or an Arrow stream, as Hugging Face saves them. Bytes become its image columns."""
    from arro3 import io as arrow_io
    from arro3.core import Array, DataType, Field, Table, struct_array

    def array(values):
        if not isinstance(values[0], bytes):
            return Array(
                values, DataType.string() if isinstance(values[0], str) else DataType.int64()
            )
        return struct_array(
            [Array(values, DataType.binary())], fields=[Field("bytes", DataType.binary())]
        )

    features = {
        key: {"names": names, "_type": "ClassLabel"} for key, names in (class_names or {}).items()
    }
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    table = Table.from_pydict(
        {key: array(each) for key, each in columns.items()}, metadata=metadata
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    (arrow_io.write_parquet if path.suffix == ".parquet" else arrow_io.write_ipc_stream)(
        table, path
    )
    return path


def workbook(path, **sheets):
    """The least .xlsx that holds these rows."""

    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    def links(kind, targets):
        kind = f"http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}"
        each = (f'<Relationship Id="{t}" Type="{kind}" Target="{t}.xml"/>' for t in targets)
        return f"<Relationships>{''.join(each)}</Relationships>"

    listed = "".join(f'<sheet name="{name}" r:id="worksheets/{name}"/>' for name in sheets)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("_rels/.rels", links("officeDocument", ["xl/workbook"]))
        file.writestr("xl/workbook.xml", f"<workbook><sheets>{listed}</sheets></workbook>")
        file.writestr(
            "xl/_rels/workbook.xml.rels", links("worksheet", (f"worksheets/{n}" for n in sheets))
        )
        for name, rows in sheets.items():
            data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            file.writestr(
                f"xl/worksheets/{name}.xml", f"<worksheet><sheetData>{data}</sheetData></worksheet>"
            )
    return path


def labels_of(dataset):
    return [dataset.classes[label] for label in dataset.labels]


def split_by_origin(dataset):
    return {dataset.origin(index): split for index, split in enumerate(dataset.splits.tolist())}

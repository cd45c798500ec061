"""Checkpoints from elsewhere: those that TensorFlow wrote (see record_checkpoints.py), and damaged or forged ones."""

import contextlib
import os
import random
import shutil
import struct
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import minigraph as tf
from minigraph.storage import protos
from minigraph.storage.checkpoint import table
from minigraph.storage.checksum import masked_crc
from tests.storage.record_checkpoints import FOLDER, VALUES

SHARD = "m.data-00000-of-00001"


@pytest.fixture(autouse=True)
def fresh_graph_and_folder(tmp_path, monkeypatch):
    tf.reset_default_graph()
    monkeypatch.chdir(tmp_path)


def restored(prefix):
    variables = {name: tf.Variable(value, dtype=value.dtype) for name, value in VALUES.items()}
    saver, session = tf.train.Saver(variables), tf.Session()
    saver.restore(session, prefix)
    return saver, session, session.run(variables)


@pytest.mark.parametrize("name", ["plain", "sharded", "compressed"])
def test_tensorflows_checkpoints_restore(name):
    for key, value in restored(FOLDER / name)[2].items():
        np.testing.assert_array_equal(np.asarray(value, VALUES[key].dtype), VALUES[key], strict=True)
    assert tf.train.list_variables(FOLDER / name) == sorted((key, list(value.shape)) for key, value in VALUES.items())


def test_we_write_the_same_values_and_entries_as_tensorflow():
    saver, session, _ = restored(FOLDER / "sharded")
    saver.save(session, "m")
    assert Path(SHARD).read_bytes() == (FOLDER / "plain.data-00000-of-00001").read_bytes()
    ours, theirs = (list(table.decode(path.read_bytes())) for path in (Path("m.index"), FOLDER / "plain.index"))
    assert ours == theirs


def test_what_we_lack_is_listed_and_refused_by_name():
    reader = tf.train.NewCheckpointReader(FOLDER / "lacking")
    assert reader.debug_string() == b"complex (DT_COMPLEX64) [2]\nparts (DT_FLOAT) [4,2]\nplain (DT_INT32) []\n"
    assert reader.get_tensor("plain") == 7
    for name, cause in [("parts", "parts is a partitioned"), ("complex", "complex has the dtype DT_COMPLEX64")]:
        with pytest.raises(tf.errors.UnimplementedError, match=cause):
            reader.get_tensor(name)


@pytest.mark.parametrize(("file", "prefix"), [("m", "m"), ("m-00000-of-00001", "m-?????-of-00001")])
def test_the_single_file_format_is_refused_by_name(file, prefix):
    shutil.copy(FOLDER / "v1", file)
    Path("checkpoint").write_text(f'model_checkpoint_path: "/elsewhere/{prefix}"')
    with pytest.raises(tf.errors.UnimplementedError, match="single-file V1"):
        restored(tf.train.latest_checkpoint("."))


def test_an_index_alone_is_listed_and_a_missing_shard_is_named():
    shutil.copy(FOLDER / "sharded.index", "m.index")
    assert len(tf.train.list_variables("m")) == len(VALUES)
    with pytest.raises(tf.errors.NotFoundError, match=r"m\.data-0000.-of-00003"):
        restored("m")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no named pipes")
@pytest.mark.parametrize("pipe", ["m.index", SHARD])
def test_a_pipe_in_place_of_a_file_is_not_waited_for(pipe):
    forge(entry())
    os.remove(pipe)
    os.mkfifo(pipe)
    with pytest.raises(tf.errors.FailedPreconditionError, match="not a regular file"):
        tf.train.load_variable("m", "v0")


def read_all():
    reader = tf.train.NewCheckpointReader("m")
    return {name: reader.read(name) for name in reader.entries}


@contextlib.contextmanager
def little_memory():
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


def entry(*shape, dtype=protos.DataType.DT_FLOAT, data=bytes(4), **fields):
    fields = {"size": len(data), "crc32c": masked_crc(data), **fields}
    return protos.BundleEntryProto(dtype=dtype, shape={"dim": [{"size": size} for size in shape]}, **fields)


def forge(*entries, data=bytes(4), **header):
    rows = [(b"v%d" % number, each.SerializeToString()) for number, each in enumerate(entries)]
    header = protos.BundleHeaderProto(**{"num_shards": 1, **header})
    Path("m.index").write_bytes(table.encode([(b"", header.SerializeToString()), *rows]))
    Path(SHARD).write_bytes(data)


def forge_block(block, compression=0, repeats=1):
    """An index with any bytes for its one block, and checksums that hold."""

    def sealed(block):
        return block + struct.pack("<I", masked_crc(block))

    handle = table.varint(0) + table.varint(len(block))
    handles = (bytes([0, 1, len(handle)]) + b"~" + handle) * repeats + ONE_START
    footer = bytes(2) + table.varint(len(block) + 5) + table.varint(len(handles))
    content = sealed(block + bytes([compression])) + sealed(handles + b"\0") + footer.ljust(40, b"\0") + table.MAGIC
    Path("m.index").write_bytes(content)


ONE_START = struct.pack("<II", 0, 1)
HEADER_ROW = b"\0\0\2\x08\1"
STRING, BOOL = protos.DataType.DT_STRING, protos.DataType.DT_BOOL


def growing_names():
    small = entry(0, data=b"").SerializeToString()
    rows = [table.varint(60_000 + row) + bytes([1, len(small)]) + b"a" + small for row in range(5000)]
    first = b"\0" + table.varint(60_000) + bytes([len(small)]) + b"a" * 60_000 + small
    forge_block(HEADER_ROW + first + b"".join(rows) + ONE_START)


NONSENSE = {
    "huge value": (lambda: forge(entry(2**40, size=2**42)), "ends too soon"),
    "huge shape": (lambda: forge(entry(2**40)), "does not take 4 bytes"),
    "huge offset": (lambda: forge(entry(offset=2**63 - 1)), "ends too soon"),
    "negative offset": (lambda: forge(entry(offset=-4)), "outside"),
    "negative shape": (lambda: forge(entry(-1, -1)), "no value has"),
    "absurd empty shape": (lambda: forge(entry(0, 2**62, data=b"")), "no value has"),
    "too many axes": (lambda: forge(entry(*[1] * 1000)), "no value has"),
    "overlap": (lambda: forge(entry(), entry()), "overlap"),
    "unknown shard": (lambda: forge(entry(shard_id=1)), "outside"),
    "too many strings": (lambda: forge(entry(2**40, dtype=STRING)), "does not take"),
    "long string": (lambda: forge(entry(dtype=STRING, size=12), data=table.varint(2**50) + bytes(4)), "add up"),
    "endless length": (lambda: forge(entry(dtype=STRING, size=99), data=b"\xff" * 99), "no end"),
    "third truth value": (lambda: forge(entry(dtype=BOOL, data=b"\2"), data=b"\2"), "checksum"),
    "no header": (lambda: forge_block(ONE_START), "no header"),
    "repeated block": (lambda: forge_block(HEADER_ROW + ONE_START, repeats=2), "overlap"),
    "growing names": (growing_names, "too long"),
    "huge unpacked size": (lambda: forge_block(table.varint(2**32 - 1) + b"\0a", 1), "claims"),
    "unpacks for ever": (lambda: forge_block(b"\x10\0a" + b"\xfe\1\0" * 500_000, 1), "not as long"),
    "repeats nothing": (lambda: forge_block(b"\x10\xfe\0\0", 1), "does not have"),
}


@pytest.mark.parametrize("case", NONSENSE)
def test_well_formed_nonsense_is_refused(case):
    make, cause = NONSENSE[case]
    make()
    with little_memory(), pytest.raises(tf.errors.DataLossError, match=cause):
        read_all()


@pytest.mark.parametrize(
    ("header", "cause"), [({"endianness": 1}, "big-endian"), ({"version": {"min_consumer": 2}}, "newer")]
)
def test_other_layouts_are_refused_by_name(header, cause):
    forge(entry(), **header)
    with pytest.raises(tf.errors.UnimplementedError, match=cause):
        read_all()


def test_every_kind_of_snappy_piece():
    name = b"x" * 70 + b"ab" * 9
    value = entry().SerializeToString()
    start, end = HEADER_ROW + bytes([0, len(name), len(value)]) + name[:72], value + ONE_START
    repeats = b"\x01\2" + b"\x16\2\0" + b"\x17\4\0\0\0"  # of 4, 6 and 6 bytes, with distances of each width
    pieces = bytes([60 << 2, len(start) - 1]) + start + repeats + bytes([len(end) - 1 << 2]) + end
    forge_block(table.varint(len(start) + 16 + len(end)) + pieces, 1)
    assert tf.train.list_variables("m") == [(name.decode(), [])]


@pytest.mark.parametrize("ending", [".index", ".data-00000-of-00001"])
def test_any_changed_or_missing_byte_is_reported_or_harmless(ending):
    for path in FOLDER.glob("plain.*"):
        shutil.copy(path, "m" + path.suffix)
    good = Path("m" + ending).read_bytes()
    for place in range(len(good)):
        for content in (good[:place], good[:place] + bytes([good[place] ^ 1 << place % 8]) + good[place + 1 :]):
            Path("m" + ending).write_bytes(content)
            with contextlib.suppress(tf.errors.DataLossError):
                np.testing.assert_equal(read_all(), VALUES)


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        place = rng.randrange(len(data))
        piece = rng.choice([rng.randbytes(1), rng.randbytes(1), table.varint(2 ** rng.randrange(65) - 1), b""])
        data[place : place + rng.choice([len(piece), len(piece), 1, 0])] = piece
    return bytes(data)


def fuzz(seed, trials):
    """Change a block or an entry and then seal it, so that the checksums let it through. Count what happens."""
    rng, outcomes = random.Random(seed), {}
    plain, packed = ((FOLDER / f"{name}.index").read_bytes() for name in ("plain", "compressed"))
    data = (FOLDER / "plain.data-00000-of-00001").read_bytes()
    blocks = []
    for index in (plain, packed):  # the first block ends where its checksum is found
        end = next(
            end for end in range(len(index)) if index[end + 1 :][:4] == struct.pack("<I", masked_crc(index[: end + 1]))
        )
        blocks.append((index[:end], index[end]))
    for _ in range(trials):
        Path(SHARD).write_bytes(mutated(data, rng) if rng.random() < 0.2 else data)
        if rng.random() < 0.5:
            block, compression = rng.choice(blocks)
            forge_block(mutated(block, rng), compression)
        else:
            rows = [(key, mutated(value, rng) if rng.random() < 0.06 else value) for key, value in table.decode(plain)]
            Path("m.index").write_bytes(table.encode(rows))
        try:
            outcome = type(read_all())
        except (tf.errors.DataLossError, tf.errors.UnimplementedError, tf.errors.NotFoundError) as error:
            outcome = type(error)
        outcomes[outcome] = outcomes.get(outcome, 0) + 1
    return outcomes


def test_fuzzed_files_give_values_or_a_clear_error():
    with little_memory():
        outcomes = fuzz(0, 600)
    assert outcomes[dict] > 30 and outcomes[tf.errors.DataLossError] > 300

"""Write the checkpoints in data/tensorflow_checkpoints. Run this with TensorFlow 1.15 and cramjam."""

import os
import shutil
import struct
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent / "data" / "tensorflow_checkpoints"
NUMBERS = ["float16", "float32", "float64", "int8", "int16", "int32", "int64", "uint8", "uint16", "bool"]
VALUES = {
    **{"numbers/" + dtype: (np.arange(6).reshape(2, 3) * 37.5).astype("int64").astype(dtype) for dtype in NUMBERS},
    "scalar": np.array(1.5, "float32"),
    "empty": np.zeros((0, 3), "float32"),
    "é 模型": np.array(-(2**62)),
    "strings/table": np.array([[b"", b"\xff\0"], [b"long" * 50, "é".encode()]], object),
    "strings/scalar": np.array(b"one", object),
    "strings/empty": np.zeros(0, object),
}


def main():
    import tensorflow.compat.v1 as tf

    def save(name, build, **options):
        with tf.Graph().as_default(), tf.Session(config=tf.ConfigProto(device_count={"CPU": 3})) as session:
            saver = tf.train.Saver(build(), **options)
            session.run(tf.global_variables_initializer())
            saver.save(session, "./" + name, write_meta_graph=False, write_state=False)

    def everything(devices=1):
        variables = {}
        for number, (name, value) in enumerate(VALUES.items()):
            with tf.device(f"/cpu:{number % devices}"):
                variables[name] = tf.Variable(value, dtype=tf.as_dtype(value.dtype))
        return variables

    def lacking():
        tf.get_variable("parts", [4, 2], initializer=tf.ones_initializer(), partitioner=tf.fixed_size_partitioner(2))
        tf.Variable(np.ones(2, "complex64"), name="complex")
        tf.Variable(7, name="plain")

    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    os.chdir(FOLDER)
    save("plain", everything)
    save("sharded", lambda: everything(3), sharded=True)
    save("lacking", lacking)
    save("v1", lambda: [tf.Variable(1.0)], write_version=1)
    save("compressed", everything)
    compress(Path("compressed.index"))
    for name, value in VALUES.items():
        np.testing.assert_array_equal(np.asarray(tf.train.load_variable("./compressed", name), value.dtype), value)


def compress(index):
    """TensorFlow 1.15 reads compressed blocks but no longer writes them. So pack the rows into two."""
    import cramjam
    from google.protobuf.internal.decoder import _DecodeVarint
    from google.protobuf.internal.encoder import _VarintBytes
    from tensorboard.compat.tensorflow_stub.pywrap_tensorflow import masked_crc32c

    old, new, rows, place, key = index.read_bytes(), bytearray(), [], 0, b""
    while len(rows) <= len(VALUES):
        shared, place = _DecodeVarint(old, place)
        added, place = _DecodeVarint(old, place)
        size, place = _DecodeVarint(old, place)
        key = key[:shared] + old[place : place + added]
        place += added + size
        rows.append((key, old[place - size : place]))

    def add_block(rows):
        block = b"".join(bytes([0, len(key), len(value)]) + key + value for key, value in rows)
        packed = bytes(cramjam.snappy.compress_raw(block + struct.pack("<II", 0, 1))) + b"\1"
        handle = _VarintBytes(len(new)) + _VarintBytes(len(packed) - 1)
        new.extend(packed + struct.pack("<I", masked_crc32c(packed)))
        return handle

    handles = [(block[-1][0], add_block(block)) for block in (rows[:9], rows[9:])]
    footer = add_block([]) + add_block(handles)
    index.write_bytes(new + footer.ljust(40, b"\0") + old[-8:])


if __name__ == "__main__":
    main()

"""Our declarations of TensorFlow's messages, and the checksum of its files."""

import json
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from tensorboard.compat.proto import summary_pb2
from tensorboard.compat.tensorflow_stub.pywrap_tensorflow import masked_crc32c

import minigraph as tf
from minigraph.storage import protos
from minigraph.storage.checksum import masked_crc
from tests.storage.record_protos import RECORD, describe


def test_every_field_is_tensorflows():
    file = protos.Event.DESCRIPTOR.file
    described = describe(file.pool)
    assert described == json.loads(RECORD.read_text())
    assert {message.full_name for message in file.message_types_by_name.values()} <= set(described)


@pytest.mark.parametrize("backend", ["python", "upb"])
def test_messages_load_on_first_use_and_have_their_nested_names(backend):
    script = """if True:
        import sys, minigraph as tf
        assert not {"google.protobuf", "google_crc32c"} & set(sys.modules)
        from minigraph.storage.protos import AttrValue, SessionLog
        value = tf.Summary.Value(tag="a", audio=tf.Summary.Audio(num_channels=2))
        print(tf.Summary(value=[value]).SerializeToString().hex(), SessionLog.START)
        print(AttrValue(list=AttrValue.ListValue(i=[1, 2])).SerializeToString().hex())
    """
    environment = os.environ | {"PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": backend}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert output.split() == ["0a070a016132021002", "1", "0a041a020102"]


def test_messages_can_be_pickled():
    value = tf.Summary.Value(tag="a", simple_value=1)
    messages = [value, tf.Summary(value=[value])]
    assert pickle.loads(pickle.dumps(messages)) == messages


def test_a_writer_takes_another_librarys_summary(tmp_path):
    with tf.summary.FileWriter(tmp_path) as writer:
        writer.add_summary(summary_pb2.Summary(value=[{"tag": "a", "simple_value": 2}]))
    *_, event = tf.train.summary_iterator(next(tmp_path.iterdir()))
    assert event.summary == tf.Summary(value=[{"tag": "a", "simple_value": 2}])


@pytest.mark.parametrize("shape", [(), (0, 3), (5,), (30, 40)])
def test_the_checksum_of_bytes_arrays_and_chunks_is_tensorboards(shape):
    array = np.random.default_rng(0).random(shape)
    data = array.tobytes()
    assert masked_crc(data) == masked_crc(array) == masked_crc(data[:3], memoryview(data)[3:]) == masked_crc32c(data)

"""`tf.io`: the later home of the names for files and records."""

from minigraph.data.decoding import decode_csv, decode_raw, read_file
from minigraph.data.examples import FixedLenFeature, parse_example, parse_single_example
from minigraph.io import gfile
from minigraph.namespace import publish
from minigraph.python_io import TFRecordCompressionType, TFRecordOptions, TFRecordWriter, tf_record_iterator
from minigraph.storage.graphdef.graph_files import write_graph

__all__ = [
    "FixedLenFeature", "TFRecordCompressionType", "TFRecordOptions", "TFRecordWriter", "decode_csv", "decode_raw",
    "gfile", "parse_example", "parse_single_example", "read_file", "tf_record_iterator", "write_graph",
]  # fmt: skip

publish(__name__)

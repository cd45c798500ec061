"""The MNIST loader, on tiny idx files. Downloads come from a server on the loopback address."""

import errno
import gzip
import http.server
import io
import struct
import threading
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minigraph as tf
from minigraph.compat import mnist
from minigraph.compat.mnist import download
from minigraph.compat.mnist.idx import read_idx
from tests.file_names import needs_utf8_names

IMAGES = np.arange(60, dtype=np.uint8).reshape(10, 2, 3) * 4  # image i starts with 24 i, and has the label i


def idx(array, shape=None):
    return bytes([0, 0, 8, array.ndim]) + struct.pack(f">{array.ndim}I", *(shape or array.shape)) + array.tobytes()


FILES = {
    "train-images-idx3-ubyte.gz": gzip.compress(idx(IMAGES)),
    "train-labels-idx1-ubyte.gz": gzip.compress(idx(np.arange(10, dtype=np.uint8))),
    "t10k-images-idx3-ubyte.gz": gzip.compress(idx(IMAGES[:4])),
    "t10k-labels-idx1-ubyte.gz": gzip.compress(idx(np.arange(4, dtype=np.uint8))),
}


@pytest.fixture(params=[0, 2**25], ids=["as large data", "as small data"])
def either_size(request, monkeypatch):
    monkeypatch.setattr(mnist, "_SMALL_BYTES", request.param)


@pytest.fixture
def read(tmp_path, either_size):
    """Reads the tiny files. Its source is an empty folder, so that a mistake cannot reach the network."""
    for name, data in FILES.items():
        (tmp_path / name).write_bytes(data)
    defaults = {"validation_size": 2, "source_url": (tmp_path / "nowhere").as_uri() + "/"}
    with tf.Graph().as_default():
        yield lambda **options: mnist.read_data_sets(tmp_path, **{**defaults, **options})


def batches(data, **options):
    return [data.train.next_batch(3, **options)[1].tolist() for _ in range(5)]


def test_shapes_types_and_scaling(read):
    train, validation, test = read()
    assert (train.num_examples, validation.num_examples, test.num_examples) == (8, 2, 4)
    assert (train.images.dtype, train.labels.dtype) == (np.float32, np.uint8)
    np.testing.assert_allclose(train.images, IMAGES[2:].reshape(8, 6) / 255, rtol=1e-6)
    raw = read(one_hot=True, dtype=tf.uint8, reshape=False).test
    assert (raw.images.dtype, raw.labels.dtype) == (np.uint8, np.float64)
    np.testing.assert_array_equal(raw.images, IMAGES[:4, :, :, None])
    np.testing.assert_array_equal(raw.labels, np.eye(4, 10))
    assert read(validation_size=0).validation.images.shape == (0, 6)


# The batches in the next four tests were recorded from TensorFlow 1.15.5.
SEED_0 = [[8, 4, 3], [9, 5, 2], [7, 6, 4], [7, 9, 6], [8, 5, 3]]


def test_batches_under_a_numpy_seed(read):
    data = read()
    np.random.seed(0)
    assert batches(data) == SEED_0
    assert data.train.labels.tolist() == [4, 7, 9, 6, 8, 5, 3, 2]
    assert data.train.epochs_completed == 1


@pytest.mark.parametrize(
    ("graph_seed", "seed", "expected"),
    [
        (None, 7, [[4, 7, 2], [8, 5, 3], [6, 9, 8], [3, 9, 5], [2, 7, 4]]),
        (777, None, [[4, 2, 7], [8, 6, 3], [5, 9, 3], [6, 2, 8], [5, 9, 4]]),
        (0, 0, [[5, 8, 2], [3, 6, 7], [4, 9, 4], [7, 9, 2], [6, 3, 8]]),
        (0, None, SEED_0),
    ],
)
def test_batches_under_tensorflow_seeds(read, graph_seed, seed, expected):
    tf.set_random_seed(graph_seed)
    assert batches(read(seed=seed)) == expected


def test_batches_in_order(read):
    assert batches(read(), shuffle=False) == [[2, 3, 4], [5, 6, 7], [8, 9, 2], [3, 4, 5], [6, 7, 8]]


def test_batches_as_large_as_the_data_and_larger(read):
    train = read(seed=1).train
    assert [train.next_batch(size)[1].tolist() for size in (0, 8, 20)] == [
        [],
        [3, 8, 2, 7, 4, 5, 9, 6],
        [7, 3, 6, 5, 4, 2, 8, 9],
    ]


def test_a_numpy_seed_set_before_loading_stays_in_force(read):
    np.random.seed(0)
    assert batches(read()) == SEED_0


def test_images_stay_with_their_labels(read):
    train = read(seed=0, dtype=tf.uint8).train
    for expected in SEED_0:
        images, labels = train.next_batch(3)
        assert labels.tolist() == (images[:, 0] // 24).tolist() == expected
        assert (train.images[:, 0] // 24).tolist() == train.labels.tolist()


def test_fake_data(read):
    images, labels = read(fake_data=True, one_hot=True).train.next_batch(2, fake_data=True)
    assert (images, labels) == ([[1] * 784] * 2, [[1] + [0] * 9] * 2)


@pytest.mark.parametrize("dash", ["-", "."])
def test_files_that_a_browser_unpacked(read, tmp_path, dash):
    for name, data in FILES.items():
        (tmp_path / name).unlink()
        (tmp_path / name.removesuffix(".gz").replace("-idx", f"{dash}idx")).write_bytes(gzip.decompress(data))
    assert read().test.labels.tolist() == [0, 1, 2, 3]


def test_bad_arguments(read):
    with pytest.raises(ValueError, match="from 0 to 10, but is 11"):
        read(validation_size=11)
    with pytest.raises(TypeError, match="float64"):
        read(dtype=tf.float64)
    with pytest.raises(ValueError, match="negative"):
        read().train.next_batch(-1)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "too short"),
        (b"<html>Not found</html>", "starts with the bytes 3c 68 74 6d"),
        (idx(IMAGES), "00 00 08 01 was expected"),
        (idx(np.zeros(3, np.uint8), [4]), "holds only 3"),
        (idx(np.zeros(5, np.uint8), [4]), "holds more"),
        (idx(np.zeros(3, np.uint8), [2**32 - 1]), "limit of 1 GiB"),
        (idx(np.zeros(3, np.uint8)), "has 4 rows but .* has 3"),
        (idx(np.full(4, 10, np.uint8)), "has the label 10"),
        (gzip.compress(idx(np.zeros(4, np.uint8)), mtime=0)[:-6], "ended before"),
    ],
)
def test_damage_is_named(read, tmp_path, data, message):
    (tmp_path / "t10k-labels-idx1-ubyte.gz").write_bytes(data)
    with pytest.raises(ValueError, match=message) as error:
        read(one_hot=True)
    assert "t10k-labels-idx1-ubyte.gz" in str(error.value)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(gzipped=st.booleans(), start=st.integers(0, 100), cut=st.integers(0, 100), patch=st.binary(max_size=6))
def test_any_damage_is_refused_or_harmless(gzipped, start, cut, patch):
    data = FILES["train-images-idx3-ubyte.gz"] if gzipped else idx(IMAGES)
    data = data[:start] + patch + data[start + cut :]
    try:
        images = read_idx(io.BytesIO(data), 3, "the file")
    except ValueError as error:
        assert str(error).startswith("the file is not a usable idx file")
    else:
        # Only gzip has a checksum. A plain file is read as what it says.
        assert idx(images) == (idx(IMAGES) if gzipped else data)


@pytest.mark.parametrize(("claimed", "actual"), [((1000, 1000, 1000), 6), ((1, 2, 3), 30_000_000)])
def test_neither_a_false_header_nor_a_zip_bomb_takes_memory(claimed, actual):
    file = io.BytesIO(gzip.compress(idx(np.zeros((actual, 1, 1), np.uint8), claimed), 1))
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="promises"):
            read_idx(file, 3, "the file")
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


@pytest.fixture
def server(monkeypatch):
    """The URL of a server whose first path segment says how it behaves."""
    done = threading.Event()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            _, manner, name = self.path.split("/")
            if manner == "absent":
                return self.send_error(404)
            if manner == "babbles":
                return self.wfile.write(b"not HTTP\r\n")
            body = b"<html>Please log in</html>" if manner == "portal" else FILES[name]
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:20] if manner in ("drops", "stalls") else body)
            if manner == "stalls":
                done.wait()

        def log_message(self, *args):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{httpd.server_port}"
        done.set()
        httpd.shutdown()


@needs_utf8_names
def test_download_once(server, tmp_path, capsys):
    folder = tmp_path / "new" / "données"
    mnist.read_data_sets(folder, validation_size=2, source_url=f"{server}/works/")
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == FILES
    printed = capsys.readouterr()
    assert printed.out.count("Successfully downloaded") == 4 and "MB" in printed.err
    assert mnist.read_data_sets(folder, validation_size=2, source_url=f"{server}/absent/").test.num_examples == 4


@pytest.mark.parametrize(
    ("manner", "cause"),
    [("absent", "404"), ("drops", "after 20 of"), ("stalls", "timed out"), ("portal", "idx"), ("babbles", "not HTTP")],
)
def test_a_failed_download_leaves_nothing_and_says_what_to_do(server, tmp_path, monkeypatch, manner, cause):
    if manner == "stalls":
        monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.2)
    with pytest.raises(OSError, match=cause) as error:
        mnist.read_data_sets(tmp_path, source_url=f"{server}/{manner}/")
    assert all(name in str(error.value) for name in [*FILES, str(tmp_path)])
    assert not list(tmp_path.iterdir())


def test_a_full_disk_leaves_nothing(server, tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(tf.errors.ResourceExhaustedError, match="No space"):
        mnist.read_data_sets(tmp_path, source_url=f"{server}/works/")
    assert not list(tmp_path.iterdir())

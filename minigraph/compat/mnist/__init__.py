"""`tensorflow.examples.tutorials.mnist.input_data`: MNIST, or any data set in its format, served in batches."""

import io
import os
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minigraph.compat.mnist.idx import MAX_BYTES, read_idx
from minigraph.core.graph import dtypes
from minigraph.core.graph.scopes import get_default_graph
from minigraph.storage.files import replacing

DEFAULT_SOURCE_URL = "https://storage.googleapis.com/cvdf-datasets/mnist/"
_FILES = (
    "train-images-idx3-ubyte.gz",
    "train-labels-idx1-ubyte.gz",
    "t10k-images-idx3-ubyte.gz",
    "t10k-labels-idx1-ubyte.gz",
)
# Below this size, a shuffle moves the rows. Above it, the fresh memory would cost more than gathering each batch.
_SMALL_BYTES = 2**25


class DataSet:
    """Images and their labels, served in batches and shuffled anew for each epoch."""

    def __init__(
        self,
        images: Any,
        labels: Any,
        fake_data: bool = False,
        one_hot: bool = False,
        dtype: Any = dtypes.float32,
        reshape: bool = True,
        seed: int | None = None,
    ) -> None:
        _seed_numpy(seed)
        dtype = dtypes.as_dtype(dtype).base_dtype
        if dtype not in (dtypes.uint8, dtypes.float32):
            raise TypeError(f"Images can be tf.uint8 (0 to 255) or tf.float32 (0 to 1), not {dtype!r}.")
        if not fake_data:
            if len(images) != len(labels):
                raise ValueError(f"There are {len(images)} images but {len(labels)} labels.")
            if reshape:
                if images.shape[3:] != (1,):
                    raise ValueError(f"reshape=True needs images of shape (n, rows, columns, 1), not {images.shape}.")
                images = images.reshape(len(images), images.shape[1] * images.shape[2])
            if dtype == dtypes.float32:
                images = np.multiply(images, np.float32(1 / 255), dtype=np.float32)
        self.one_hot = one_hot
        self._images, self._labels = images, labels
        self._num_examples = 10_000 if fake_data else len(images)
        self._epochs_completed = self._index_in_epoch = 0
        # A shuffle reorders these row numbers. Large data moves only if someone asks for all of it.
        self._order: NDArray[np.intp] | None = None

    @property
    def images(self) -> Any:
        """Every image, in the order of the current epoch."""
        self._apply_order()
        return self._images

    @property
    def labels(self) -> Any:
        """Every label, in the order of the current epoch."""
        self._apply_order()
        return self._labels

    @property
    def num_examples(self) -> int:
        return self._num_examples

    @property
    def epochs_completed(self) -> int:
        return self._epochs_completed

    def next_batch(self, batch_size: int, fake_data: bool = False, shuffle: bool = True) -> tuple[Any, Any]:
        """The next images and labels. A batch that passes the end of an epoch is filled up from the next one."""
        if batch_size < 0:
            raise ValueError(f"batch_size cannot be negative, but is {batch_size}.")
        if fake_data:
            return [[1] * 784] * batch_size, [[1] + [0] * 9 if self.one_hot else 0] * batch_size
        start, stop = self._index_in_epoch, self._index_in_epoch + batch_size
        if shuffle and start == 0 and self._epochs_completed == 0:
            self._shuffle()
        images, labels = self._rows(start, stop)
        if stop > self._num_examples:
            stop -= self._num_examples
            self._epochs_completed += 1
            if shuffle:
                self._shuffle()
            more_images, more_labels = self._rows(0, stop)
            images, labels = np.concatenate([images, more_images]), np.concatenate([labels, more_labels])
        self._index_in_epoch = stop
        return images, labels

    def _rows(self, start: int, stop: int) -> tuple[Any, Any]:
        rows = slice(start, stop) if self._order is None else self._order[start:stop]
        return self._images[rows], self._labels[rows]

    def _shuffle(self) -> None:
        self._order = np.random.permutation(self._num_examples if self._order is None else self._order)
        if self._images.nbytes < _SMALL_BYTES:
            self._apply_order()

    def _apply_order(self) -> None:
        if self._order is not None:
            self._images, self._labels = self._images.take(self._order, 0), self._labels.take(self._order, 0)
            self._order = None


def _seed_numpy(seed: int | None) -> None:
    """Seed NumPy's global generator from `seed`, or else from the graph's seed, as TensorFlow's loader does.

    With neither, TensorFlow scrambles the generator. Leaving it alone keeps an earlier `np.random.seed` in force.
    """
    graph_seed, modulus = get_default_graph().seed, 2**31 - 1
    if seed is not None:
        both_zero = graph_seed is not None and graph_seed % modulus == seed % modulus == 0
        np.random.seed(modulus if both_zero else seed % modulus)
    elif graph_seed is not None:
        np.random.seed(graph_seed % modulus)


class Datasets(NamedTuple):
    train: DataSet
    validation: DataSet
    test: DataSet


def read_data_sets(
    train_dir: str | os.PathLike[str],
    fake_data: bool = False,
    one_hot: bool = False,
    dtype: Any = dtypes.float32,
    reshape: bool = True,
    validation_size: int = 5000,
    seed: int | None = None,
    source_url: str = DEFAULT_SOURCE_URL,
) -> Datasets:
    """Read the four idx files in `train_dir`, after downloading any that are not there."""
    if fake_data:
        return Datasets(*(DataSet([], [], True, one_hot, dtype, seed=seed) for _ in Datasets._fields))

    def read_pair(image_file: str, label_file: str) -> tuple[NDArray[Any], NDArray[Any]]:
        with open(_find_or_download(image_file, train_dir, source_url), "rb") as file:
            images = extract_images(file)
        with open(_find_or_download(label_file, train_dir, source_url), "rb") as file:
            labels = extract_labels(file, one_hot)
        if len(images) != len(labels):
            raise ValueError(f"In {train_dir}, {image_file} has {len(images)} rows but {label_file} has {len(labels)}.")
        return images, labels

    (images, labels), test = read_pair(*_FILES[:2]), read_pair(*_FILES[2:])
    if not 0 <= validation_size <= len(images):
        raise ValueError(f"validation_size must be from 0 to {len(images)}, but is {validation_size}.")
    train = images[validation_size:], labels[validation_size:]
    validation = images[:validation_size], labels[:validation_size]
    return Datasets(*(DataSet(*part, False, one_hot, dtype, reshape, seed) for part in (train, validation, test)))


def load_mnist(train_dir: str = "MNIST-data") -> Datasets:
    return read_data_sets(train_dir)


def extract_images(f: IO[bytes]) -> NDArray[np.uint8]:
    """The images in an open idx file, with the shape (n, rows, columns, 1)."""
    print("Extracting", f.name)
    return read_idx(f, 3, f.name)[..., np.newaxis]


def extract_labels(f: IO[bytes], one_hot: bool = False, num_classes: int = 10) -> NDArray[Any]:
    """The labels in an open idx file."""
    print("Extracting", f.name)
    labels = read_idx(f, 1, f.name)
    if one_hot and labels.max() >= num_classes:
        raise ValueError(f"{f.name} has the label {labels.max()}, but one_hot=True allows 0 to {num_classes - 1}.")
    return dense_to_one_hot(labels, num_classes) if one_hot else labels


def dense_to_one_hot(labels_dense: NDArray[Any], num_classes: int) -> NDArray[np.float64]:
    rows = np.zeros((len(labels_dense), num_classes))
    rows[np.arange(len(rows)), labels_dense.ravel()] = 1
    return rows


def _find_or_download(name: str, folder: str | os.PathLike[str], source_url: str) -> str:
    unpacked = name.removesuffix(".gz")
    for spelling in (name, unpacked, unpacked.replace("-idx", ".idx")):  # the last is the name inside the archive
        if os.path.isfile(path := os.path.join(folder, spelling)):
            return path
    from minigraph.compat.mnist import download  # urllib is slow to import, and seldom needed

    url, path = (source_url or DEFAULT_SOURCE_URL) + name, os.path.join(folder, name)
    try:
        data = download.fetch(url, MAX_BYTES)
        read_idx(io.BytesIO(data), 3 if "images" in name else 1, "the reply")  # a login page must not be kept
    except (OSError, ValueError) as error:
        raise OSError(
            f"Could not download {url}: {error}\nPut these four files, from MNIST or Fashion-MNIST, "
            f"in {Path(folder).absolute()} and run again:\n  " + "\n  ".join(_FILES)
        ) from None
    Path(folder).mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(data)
    print("Successfully downloaded", name, len(data), "bytes.")
    return path

"""Convert pictures to a TFRecord file, and train a small network from it."""

import sys

import numpy as np
import tensorflow as tf
from tensorflow.examples.tutorials.mnist import input_data

tf.set_random_seed(2)


def _int64_feature(value):
    return tf.train.Feature(int64_list=tf.train.Int64List(value=[value]))


def _bytes_feature(value):
    return tf.train.Feature(bytes_list=tf.train.BytesList(value=[value]))


train = input_data.read_data_sets(sys.argv[1], dtype=tf.uint8, reshape=False, validation_size=20).train
with tf.python_io.TFRecordWriter("train.tfrecords") as writer:
    for index in range(train.num_examples):
        feature = {
            "label": _int64_feature(int(train.labels[index])),
            "image_raw": _bytes_feature(train.images[index].tostring()),
        }
        writer.write(tf.train.Example(features=tf.train.Features(feature=feature)).SerializeToString())

records = list(tf.python_io.tf_record_iterator("train.tfrecords"))
example = tf.train.Example()
example.ParseFromString(records[0])
print(len(records), "records. The first has the label", example.features.feature["label"])
print("Its pixels:", np.fromstring(example.features.feature["image_raw"].bytes_list.value[0], dtype=np.uint8)[:5])


def decode(serialized_example):
    features = tf.parse_single_example(
        serialized_example,
        features={"image_raw": tf.FixedLenFeature([], tf.string), "label": tf.FixedLenFeature([], tf.int64)},
    )
    image = tf.decode_raw(features["image_raw"], tf.uint8)
    image.set_shape(784)
    return image, tf.cast(features["label"], tf.int32)


def normalize(image, label):
    return tf.cast(image, tf.float32) * (1.0 / 255) - 0.5, label


with tf.name_scope("input"):
    dataset = tf.data.TFRecordDataset("train.tfrecords").map(decode).map(normalize)
    dataset = dataset.shuffle(1000 + 3 * 50).repeat(5).batch(50)
    images, labels = dataset.make_one_shot_iterator().get_next()

hidden = tf.layers.dense(images, 32, tf.nn.relu)
loss = tf.losses.sparse_softmax_cross_entropy(labels=labels, logits=tf.layers.dense(hidden, 10))
train_op = tf.train.GradientDescentOptimizer(0.1).minimize(loss)

with tf.Session() as sess:
    sess.run(tf.group(tf.global_variables_initializer(), tf.local_variables_initializer()))
    step = 0
    try:
        while True:
            _, loss_value = sess.run([train_op, loss])
            if step % 4 == 0:
                print("Step %d: loss = %.4f" % (step, loss_value))
            step += 1
    except tf.errors.OutOfRangeError:
        print("Done training after %d steps." % step)

"""A thread feeds a FIFOQueue while the main thread trains on what comes out."""

import threading

import numpy as np
import tensorflow as tf

random = np.random.RandomState(1)
data = random.randn(1003, 4).astype(np.float32)
target = (data.dot([1, -2, 0.5, 0]) > 0).astype(np.int32)

rows, labels = tf.placeholder(tf.float32, [None, 4]), tf.placeholder(tf.int32, [None])
queue = tf.FIFOQueue(capacity=50, dtypes=[tf.float32, tf.int32], shapes=[[4], []])
enqueue_op, close_op = queue.enqueue_many([rows, labels]), queue.close()
x, y = tf.train.batch(queue.dequeue(), batch_size=15, capacity=40, allow_smaller_final_batch=True)

w = tf.Variable(tf.random_normal([4, 2], seed=2))
loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=y, logits=tf.matmul(x, w)))
train_op = tf.train.MomentumOptimizer(0.05, 0.9).minimize(loss)


def feed(sess, coord):
    with coord.stop_on_exception():
        for _ in range(3):
            for start in range(0, len(data), 20):
                sess.run(enqueue_op, feed_dict={rows: data[start : start + 20], labels: target[start : start + 20]})
        sess.run(close_op)


with tf.Session() as sess:
    tf.global_variables_initializer().run()
    coord = tf.train.Coordinator()
    threads = tf.train.start_queue_runners(coord=coord)
    feeder = threading.Thread(target=feed, args=(sess, coord))
    feeder.start()
    step = 0
    try:
        while not coord.should_stop():
            _, loss_value, batch = sess.run([train_op, loss, y], options=tf.RunOptions(timeout_in_ms=60000))
            if step % 40 == 0:
                print("step %d: %d rows, loss %.4f" % (step, len(batch), loss_value))
            step += 1
    except tf.errors.OutOfRangeError:
        print("Done after", step, "steps")
    finally:
        coord.request_stop()
    coord.join(threads + [feeder])
    print(w.eval(), sess.run(queue.size()))

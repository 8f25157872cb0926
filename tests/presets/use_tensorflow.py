"""Reads a data set to its end, converts and runs a TFLite model, and makes an operation fail."""

import contextlib

import tensorflow as tf

list(tf.data.Dataset.range(2))

square = tf.function(lambda x: x + x * x, input_signature=[tf.TensorSpec([2])])
converter = tf.lite.TFLiteConverter.from_concrete_functions(
    [square.get_concrete_function()], tf.Module()
)
tf.lite.Interpreter(model_content=converter.convert()).allocate_tensors()

with contextlib.suppress(tf.errors.InvalidArgumentError):
    tf.gather(tf.ones(2), [5])

# shellcheck shell=sh disable=SC2154 # tests/presets/try reads this, and sets $here and $trial
# conda: tensorflow-cpu=2.19.1
run python "$here/use_tensorflow.py"
hidden absl-preamble absl-tflite-delegate absl-tflite-converter
shown "INVALID_ARGUMENT: indices[0] = 5"

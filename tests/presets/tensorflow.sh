# shellcheck shell=sh disable=SC2154 # tests/presets/try reads this, and sets $here and $trial
# conda: tensorflow-cpu=2.19.1
run env TF_ENABLE_ONEDNN_OPTS=1 python "$here/use_tensorflow.py"
hidden tensorflow-cpu-features tensorflow-onednn tensorflow-absl-preamble tensorflow-end-of-sequence
shown "INVALID_ARGUMENT: indices[0] = 5"

# shellcheck shell=sh disable=SC2154 # tests/presets/try reads this, and sets $here and $trial
# conda: llama.cpp=5649=cpu* gguf
# shellcheck source=/dev/null
. "$here/llama.sh"

# shellcheck shell=sh disable=SC2154 # tests/presets/try reads this, and sets $here and $trial
# conda: llama.cpp=9222=cpu* gguf
python "$here/make_llama_model.py"
head -c 200000 tiny.gguf >cut.gguf

run llama-simple -m tiny.gguf -n 1 hello
hidden llama-metadata llama-model-facts llama-vocabulary llama-tensors llama-buffers llama-context
hidden llama-short-context llama-graph llama-timings llama-progress
only '^$|hello|^main: decoded|^ggml_vulkan: No devices found|tokenizer config may be incorrect'

run llama-simple -m cut.gguf hello
shown "model is corrupted or incomplete" "failed to load model"

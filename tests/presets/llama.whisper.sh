# shellcheck shell=sh disable=SC2154 # tests/presets/try reads this, and sets $here and $trial
# conda: whisper.cpp=1.8.3
python3 "$here/make_whisper_model.py"

run whisper-cli --threads 1 --audio-ctx 64 --model tiny.bin silence.wav
hidden llama-whisper-setup llama-timings llama-system-info
shown "no GPU found" "WARN no tensors loaded"
only '^$|no GPU found|WARN no tensors|^main: processing'

run whisper-cli --model silence.wav silence.wav
shown "invalid model data (bad magic)"

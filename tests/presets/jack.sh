# shellcheck shell=sh disable=SC2154 # tests/presets/try reads this, and sets $here and $trial
# apt: jackd2 libportaudio2
echo 'pcm.rear cards.pcm.rear' >none.conf
export ALSA_CONFIG_PATH="$PWD/none.conf" JACK_DEFAULT_SERVER="trial-$$" JACK_NO_AUDIO_RESERVATION=1

run python3 "$here/list_devices.py"
hidden jack-no-server jack-no-socket jack-shared-memory
only '^devices: |^ALSA lib'
own '^devices: '

run jack_lsp
shown "jack server is not running or cannot be started"

jackd --no-realtime --name "$JACK_DEFAULT_SERVER" -d dummy >/dev/null 2>&1 &
server=$!
jack_wait --wait --timeout 20 >/dev/null 2>&1
run jack_connect system:playback_1 system:playback_2
kill $server
wait
shown "arguments must include"

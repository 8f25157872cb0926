# shellcheck shell=sh disable=SC2154 # tests/presets/try reads this, and sets $here and $trial
# apt: alsa-utils libasound2-plugins libportaudio2
# The stock entries that fail on most machines, less any that would reach a sound server or a card.
cat >stock.conf <<'END'
pcm.rear cards.pcm.rear
pcm.side { @func refer name "cards.none.pcm.side.0:CARD=0" }
pcm.old_oss { type oss port "/dev/dsp" }
pcm.usb { type usb_stream card { } }
pcm.mixed { type dmix ipc_key 1 slave.pcm { type hw card 31 } }
pcm.surround { type route slave.pcm { type null chmap [ "FL,FR" ] } ttable.0.LFE 1 }
END
cat >broken.conf <<'END'
pcm.mistyped { type hw card 31 port 1 }
pcm.no_card { type hw card { } }
END
export ALSA_CONFIG_PATH="$PWD/stock.conf" JACK_DEFAULT_SERVER="absent-$$"

run python3 "$here/list_devices.py"
hidden alsa-unknown-pcm alsa-undefined-pcm alsa-unused-plugin alsa-channel-map alsa-direction
own '^devices: '

run arecord -D mixed /dev/null
shown "The dmix plugin supports only playback stream"
own '^arecord: '

run env ALSA_CONFIG_PATH="$PWD/broken.conf" sh -c 'aplay -D mistyped /dev/null; aplay -D no_card /dev/null'
shown "Unknown field port" "Invalid field card"
own '^aplay: '
unchanged

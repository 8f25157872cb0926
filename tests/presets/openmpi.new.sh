# shellcheck shell=sh disable=SC2154 # tests/presets/try reads this, and sets $here and $trial
# conda: openmpi=5.0.11 ucx
# shellcheck source=/dev/null
. "$here/openmpi.sh"

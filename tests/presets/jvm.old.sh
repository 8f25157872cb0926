# shellcheck shell=sh disable=SC2154 # tests/presets/try reads this, and sets $here and $trial
# conda: openjdk=11
# shellcheck source=/dev/null
. "$here/jvm.sh"

run java -XX:MaxPermSize=64m Noisy
hidden jvm-old-option
only

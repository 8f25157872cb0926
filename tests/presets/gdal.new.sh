# shellcheck shell=sh disable=SC2154 # tests/presets/try reads this, and sets $here and $trial
# conda: gdal=3.13
PROJ_DATA=$(dirname "$(command -v gdalinfo)")/../share/proj
export PROJ_DATA
# shellcheck source=/dev/null
. "$here/gdal.sh"

# shellcheck shell=sh disable=SC2154 # tests/presets/try reads this, and sets $here and $trial
# conda: vtk-base=9.7
run python "$here/use_vtk.py"
hidden vtk-view-up vtk-eigenfunctions
shown "bad X server connection" "Error extracting eigenfunctions" "Unable to open missing.stl"

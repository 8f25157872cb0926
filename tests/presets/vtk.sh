# shellcheck shell=sh disable=SC2154 # tests/presets/try reads this, and sets $here and $trial
# apt: python3-vtk9 xvfb xauth
for form in logger classic; do
    run xvfb-run -a python3 "$here/use_vtk.py" $form
    hidden vtk-view-up vtk-deprecated vtk-eigenfunctions
    own 'DeprecationWarning'
    shown "Error extracting eigenfunctions" "File missing.stl not found"
done

run python3 "$here/use_vtk.py"
shown "bad X server connection"

# shellcheck shell=sh disable=SC2154 # tests/presets/try reads this, and sets $here and $trial
# apt: python3-pyqt5 python3-pyqt6 qt6-qpa-plugins fonts-dejavu-core xvfb xauth
python3 "$here/make_pngs.py"
cat >window.py <<'END'
import importlib, sys
core, gui, widgets = (importlib.import_module(f"PyQt{sys.argv[1]}.Qt{part}") for part in ("Core", "Gui", "Widgets"))
application = widgets.QApplication([])
core.QStandardPaths.writableLocation(core.QStandardPaths.StandardLocation.RuntimeLocation)
window = widgets.QMainWindow()
window.setCentralWidget(widgets.QLabel("\u0915"))
window.show()
window.raise_()
gui.QImage("profile.png")
gui.QFont().setPointSize(-1)
END
# No font may have the label's script.
echo '<fontconfig><dir>/usr/share/fonts/truetype/dejavu</dir><cachedir>cache</cachedir></fontconfig>' >fonts.conf
export TMPDIR="$PWD" FONTCONFIG_FILE="$PWD/fonts.conf"

for version in 5 6; do
    run env QT_QPA_PLATFORM=offscreen QT_STYLE_OVERRIDE=absent python3 window.py $version
    hidden qt-runtime-dir qt-offscreen qt-style qt-png-profile qt-point-size
    only 'OpenType support missing'

    run python3 window.py $version
    shown "could not connect to display" "Could not load the Qt platform plugin"
done

run env QT_QPA_PLATFORM=offscreen python3 window.py 6
hidden qt-opentype

run env QT_DEVICE_PIXEL_RATIO=1 SESSION_MANAGER="local/$(uname -n):$PWD/absent" xvfb-run -a python3 window.py 5
hidden qt-pixel-ratio qt-session
only 'OpenType support missing'

# shellcheck shell=sh
# conda: qt6-main=6.10
run env LC_ALL= LANG=C "$(dirname "$(command -v qmake6)")/../lib/qt6/bin/qtpaths" --qt-version
hidden qt-locale
only '^6\.'

# shellcheck shell=sh
# apt: fontconfig
echo '<fontconfig><cachedir translate="no">cache</cachedir></fontconfig>' >newer.conf
echo '<fontconfig><familly/></fontconfig' >broken.conf

run env FONTCONFIG_FILE="$PWD/newer.conf" LC_ALL= LC_CTYPE=UTF-8 fc-match
hidden fontconfig-its-attribute fontconfig-locale
only

run env FONTCONFIG_FILE="$PWD/broken.conf" fc-list nothing
shown 'unknown element "familly"' "Cannot load config file"
unchanged

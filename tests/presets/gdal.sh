# shellcheck shell=sh disable=SC2154 # tests/presets/try reads this, and sets $here and $trial
# apt: gdal-bin
python3 "$here/make_tiffs.py"
python3 "$here/make_pngs.py"
echo '{"type": "Feature", "properties": {"a_very_long_name": 1}, "geometry": null}' >in.json

run sh -c 'for image in unsorted.tif bands.tif profile.png; do gdal_translate -q $image out.tif; done'
hidden gdal-tiff-tags gdal-extra-samples gdal-png-profile
only

run sh -c 'rm -f out.db; ogr2ogr -f GPKG out.db in.json; ogrinfo -q out.db >/dev/null'
hidden gdal-geopackage-name
only

run sh -c 'gdalinfo -checksum cut.tif >/dev/null; rm -f out.shp; ogr2ogr out.shp in.json'
shown "IReadBlock failed" "laundered field name"
unchanged

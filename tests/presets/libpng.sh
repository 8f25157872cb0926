# shellcheck shell=sh disable=SC2154 # tests/presets/try reads this, and sets $here and $trial
# apt: libpng-dev
python3 "$here/make_pngs.py"
cc -x c -o decode - -lpng <<'END'
#include <png.h>
int main(int count, char **names) {
    for (int i = 1; i < count; i++) {
        png_structp reader = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
        png_infop info = png_create_info_struct(reader);
        if (setjmp(png_jmpbuf(reader)))
            return 1;
        png_init_io(reader, fopen(names[i], "rb"));
        png_read_info(reader, info);
        png_read_update_info(reader, info);
        png_read_image(reader, (png_bytep[]){(png_byte[8]){0}});
    }
}
END

run ./decode profile.png gamma.png interlaced.png
hidden libpng-iccp libpng-srgb libpng-interlace
only

run ./decode checksum.png cut.png
shown "CRC error" "Not enough image data"
unchanged

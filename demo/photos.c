// photos [--log] [FILE...]
// Prints the width of each PNG or TIFF image as a JSON record. Without a FILE, it reads names from
// stdin. With --log, libtiff's warnings go through a callback into this program's own log.
#include <png.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <tiffio.h>

// These two return 0 if the image cannot be read.
static uint32_t png_width(const char *name) {
    FILE *file = fopen(name, "rb");
    if (file == NULL) {
        perror(name);
        return 0;
    }
    volatile uint32_t width = 0;
    png_structp reader = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(reader);
    if (setjmp(png_jmpbuf(reader)) == 0) {
        png_init_io(reader, file);
        png_read_info(reader, info);
        width = png_get_image_width(reader, info);
    }
    png_destroy_read_struct(&reader, &info, NULL);
    fclose(file);
    return width;
}

static uint32_t tiff_width(const char *name) {
    uint32_t width = 0;
    TIFF *image = TIFFOpen(name, "r");
    if (image != NULL) {
        TIFFGetField(image, TIFFTAG_IMAGEWIDTH, &width);
        TIFFClose(image);
    }
    return width;
}

static bool report(const char *name) {
    const uint32_t width = strstr(name, ".png") != NULL ? png_width(name) : tiff_width(name);
    if (width > 0) {
        printf("{\"file\":\"%s\",\"width\":%u}\n", name, width);
        fflush(stdout);
    }
    return width > 0;
}

static void log_warning(const char *module, const char *format, va_list arguments) {
    (void)module;
    char text[256];
    vsnprintf(text, sizeof text, format, arguments);
    fprintf(stderr, "photos: %s\n", text);
}

int main(int argc, char **argv) {
    int first = 1;
    if (argc > 1 && strcmp(argv[1], "--log") == 0) {
        TIFFSetWarningHandler(log_warning);
        first++;
    }
    bool all_read = true;
    for (int i = first; i < argc; i++) {
        all_read &= report(argv[i]);
    }
    char name[256];
    while (first == argc && fgets(name, sizeof name, stdin) != NULL) {
        name[strcspn(name, "\n")] = '\0';
        all_read &= report(name);
    }
    return all_read ? EXIT_SUCCESS : EXIT_FAILURE;
}

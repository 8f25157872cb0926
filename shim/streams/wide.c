#include "streams/wide.h"

#include "libc/real.h"
#include "streams/buffered.h"
#include "streams/startup.h"

#include <langinfo.h>

bool wide_is_converted(const FILE *file) {
    const struct known_file *known = file != NULL ? files_find(file) : NULL;
    return known != NULL && known->is_wide;
}

// A stream keeps the encoding that the locale had when it became wide.
static void open_converter(struct known_file *known) {
    char encoding[96];
    snprintf(encoding, sizeof encoding, "%s//TRANSLIT", nl_langinfo(CODESET));
    known->converter = iconv_open(encoding, "WCHAR_T");
    known->is_wide = (intptr_t)known->converter != -1;
}

bool wide_orient(FILE *file) {
    const bool is_converted = wide_is_converted(file);
    if (is_converted || !is_watched_file(file)) {
        return is_converted;
    }
    const int hosts_errno = errno;
    real()->flockfile(file);
    struct known_file *known = file->_mode == 0 ? files_find_or_add(file) : NULL;
    if (known != NULL && !known->is_wide) {
        open_converter(known);
    }
    funlockfile(file);
    errno = hosts_errno;
    return wide_is_converted(file);
}

bool wide_write(FILE *file, const wchar_t *text, size_t length) {
    const struct known_file *known = files_find(file);
    const int hosts_errno = errno;
    char *in = (char *)text;
    size_t in_left = length * sizeof *text;
    while (in_left > 0) {
        char bytes[1024];
        char *out = bytes;
        size_t out_left = sizeof bytes;
        real()->flockfile(file);
        const bool failed =
            iconv(known->converter, &in, &in_left, &out, &out_left) == (size_t)-1 && errno != E2BIG;
        funlockfile(file);
        const struct text converted = {bytes, sizeof bytes - out_left};
        if (buffered_write_any(file, converted) < converted.length || failed) {
            return false;
        }
    }
    errno = hosts_errno;
    return true;
}

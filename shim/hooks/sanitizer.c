// An application built with gcc's AddressSanitizer refuses to start behind a preloaded library,
// unless its default options say that this is meant.
#include "hooks/export.h"

const char *__asan_default_options(void);

EXPORT const char *__asan_default_options(void) {
    return "verify_asan_link_order=0";
}

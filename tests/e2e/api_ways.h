// The ways in which the library gets into the hosts of tests/hosts/api.
#pragma once

#include <string.h>

#include "tests/support/e2e.h"

typedef enum {
    PRELOADED,
    LINKED,
    LINKED_BEHIND_LIBC,
    OPENED,
    SECOND_COPY, // opened, while another copy is preloaded
} Way;

static inline const char *copy_of(const char *path, const char *name) {
    return write_file_bytes(name, read_file(path));
}

static inline const char *host_for(Way way, const char *source) {
    const char *folder = formatted("%.*s", (int)(strrchr(LIBQUIET, '/') - LIBQUIET), LIBQUIET);
    const char *linked = formatted("-DLINKED -Wl,--no-as-needed,-rpath,%s %s " LIBQUIET " -ldl",
                                   folder, way == LINKED_BEHIND_LIBC ? "-lc" : "");
    return build_host(source, way == LINKED || way == LINKED_BEHIND_LIBC ? linked : "-ldl");
}

// `variable` is one more NAME=VALUE, or NULL.
static inline Result run_in(Way way, const char *const *argv, const char *variable) {
    const char *opened = way == SECOND_COPY ? copy_of(LIBQUIET, "copy/libquiet.so") : LIBQUIET;
    const char *preload = way == PRELOADED || way == SECOND_COPY ? LIBQUIET : "";
    return run((Command){.argv = argv,
                         .env = LIST(formatted("OPENED=%s", opened),
                                     formatted("LD_PRELOAD=%s", preload), variable)});
}

#define WAY_TEST(function, way) row_test(#function " " #way, function, &(const Way){way})
#define EVERY_WAY(function)                                                                        \
    WAY_TEST(function, PRELOADED), WAY_TEST(function, LINKED),                                     \
        WAY_TEST(function, LINKED_BEHIND_LIBC), WAY_TEST(function, OPENED),                        \
        WAY_TEST(function, SECOND_COPY)

// Skipping a test that cannot run here. For unit tests too.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

// The reason follows the words "Skipped because", and scripts/run-tests lists it.
_Noreturn static inline void skip_because(const char *reason) {
    print_message("Skipped because %s\n", reason);
    skip();
    abort();
}

#include "streams/for_api.h"

#include "libc/real.h"
#include "streams/barriers.h"
#include "streams/process.h"
#include "streams/threads.h"

#include <limits.h>

void barrier_all(void) {
    // What no hook has seen go into the buffer was printed before these rules.
    if (files_find(stdout) == NULL) {
        real()->fflush(stdout);
    }
    barrier_file(stdout);
    barrier_file(stderr);
    barrier_close(0, UINT_MAX);
}

struct workspace *thread_workspace(void) {
    struct thread *thread = process.rules != NULL ? own_thread ?: thread_claim() : NULL;
    return thread != NULL ? &thread->workspace : NULL;
}

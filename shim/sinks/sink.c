#include "sinks/sink.h"

#include "base/clock.h"

// For room that keeps going to other writers.
enum {
    LONGEST_WAIT_MS = 4 * SINK_TIMEOUT_MS
};

bool sink_await_room(struct sink *sink, int64_t *since_ms) {
    if (sink->is_stalled) {
        return false;
    }
    const int64_t now_ms = clock_monotonic_ms();
    *since_ms = *since_ms != 0 ? *since_ms : now_ms;
    // One more try follows a wait in vain, as a slow reader may have made a little room.
    sink->is_stalled = now_ms - *since_ms > LONGEST_WAIT_MS ||
                       !kernel_wait_writable(sink->descriptor.fd, SINK_TIMEOUT_MS);
    return true;
}

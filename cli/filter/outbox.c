#include "cli/filter/outbox.h"

#include "base/kernel.h"
#include "sinks/sinks.h"

#include <errno.h>
#include <poll.h>

enum {
    FLUSH_AT_BYTES = 256 * 1024
};

static struct buffer waiting;
static enum stream waiting_for;
static int errors[STREAM_COUNT];
static bool is_in_mid_line[STREAM_COUNT];

static void write_all(enum stream stream, struct text bytes) {
    const int fd = stream_descriptor(stream);
    while (bytes.length > 0 && errors[stream] == 0) {
        const ssize_t written = kernel_write(fd, bytes);
        if (written >= 0) {
            bytes = text_from(bytes, (size_t)written);
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            errors[stream] = errno;
        }
    }
}

void outbox_flush(void) {
    write_all(waiting_for, buffer_text(&waiting));
    buffer_clear(&waiting);
}

void outbox_add(enum stream stream, struct text bytes) {
    if (bytes.length > 0) {
        is_in_mid_line[stream] = !text_ends_with(bytes, '\n');
    }
    if (stream != waiting_for) {
        outbox_flush();
        waiting_for = stream;
    }
    if (waiting.length + bytes.length > FLUSH_AT_BYTES || !buffer_append(&waiting, bytes)) {
        outbox_flush();
        write_all(stream, bytes);
    }
}

void outbox_add_line(enum stream stream, struct text line) {
    if (is_in_mid_line[stream]) {
        outbox_add(stream, text_of("\n"));
    }
    outbox_add(stream, line);
}

int outbox_error(enum stream stream) {
    return errors[stream];
}

#include "cli/filter/outbox.h"

#include "base/clock.h"
#include "base/kernel.h"
#include "cli/report.h"
#include "sinks/sinks.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

enum {
    FLUSH_AT_BYTES = 256 * 1024,
    OFFER_TIMEOUT_MS = 500,
};

static struct buffer waiting;
static enum stream waiting_for;
static int errors[STREAM_COUNT];
static bool is_in_mid_line[STREAM_COUNT];
static _Atomic int64_t write_began_ms; // 0 outside a write

// A pipe takes up to PIPE_BUF bytes in one piece, so other writers cannot tear these lines. Small
// writes also tell a slow reader from one that has stalled.
static struct text first_piece(struct text bytes) {
    if (bytes.length <= PIPE_BUF) {
        return bytes;
    }
    const char *newline = memrchr(bytes.bytes, '\n', PIPE_BUF);
    return text_slice(bytes, 0, newline != NULL ? (size_t)(newline + 1 - bytes.bytes) : PIPE_BUF);
}

static void write_all(enum stream stream, struct text bytes) {
    const int fd = stream_descriptor(stream);
    const bool is_file = bytes.length > PIPE_BUF && lseek(fd, 0, SEEK_CUR) >= 0;
    // After any other error a later write is tried, as a full disk may have room again.
    while (bytes.length > 0 && errors[stream] != EPIPE) {
        write_began_ms = clock_monotonic_ms();
        const ssize_t written = kernel_write(fd, is_file ? bytes : first_piece(bytes));
        if (written >= 0) {
            bytes = text_from(bytes, (size_t)written);
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            errors[stream] = errno;
            break;
        }
    }
    write_began_ms = 0;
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

void outbox_offer_lines(enum stream stream, struct text lines) {
    outbox_flush();
    const int fd = stream_descriptor(stream);
    if (lines.length > 0 && (!is_in_mid_line[stream] ||
                             kernel_write_with_timeout(fd, text_of("\n"), OFFER_TIMEOUT_MS) > 0)) {
        is_in_mid_line[stream] = false;
        kernel_write_with_timeout(fd, lines, OFFER_TIMEOUT_MS);
    }
}

void outbox_close(enum stream stream) {
    outbox_flush();
    errors[stream] = errors[stream] ?: EPIPE;
}

int outbox_error(enum stream stream) {
    return errors[stream];
}

bool outbox_has_lost(enum stream stream) {
    return errors[stream] != 0 && errors[stream] != EPIPE;
}

bool outbox_report_loss(void) {
    for (enum stream stream = STREAM_STDOUT; stream < STREAM_COUNT; stream++) {
        if (outbox_has_lost(stream)) {
            report_error("cannot write to %s: %s", STREAM_NAMES[stream], strerror(errors[stream]));
            return true;
        }
    }
    return false;
}

int64_t outbox_blocked_ms(void) {
    const int64_t began_ms = write_began_ms;
    return began_ms != 0 ? clock_monotonic_ms() - began_ms : 0;
}

#include "cli/filter/pump.h"

#include "cli/report.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    READ_BYTES = 128 * 1024
};

void pump_close(struct inflow *inflow) {
    inflow->consumer->end(inflow->context);
    close(inflow->fd);
    inflow->fd = -1;
}

static size_t read_once(struct inflow *inflow) {
    static char bytes[READ_BYTES];
    const ssize_t got = read(inflow->fd, bytes, sizeof bytes);
    if (got < 0 && (errno == EINTR || errno == EAGAIN)) {
        return 0;
    }
    inflow->error = got < 0 ? errno : 0;
    if (got <= 0 || !inflow->consumer->take(inflow->context, (struct text){bytes, (size_t)got})) {
        pump_close(inflow);
        return 0;
    }
    return (size_t)got;
}

static bool is_readable(int fd) {
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) > 0;
}

// Time in which this program did not run says nothing about the writer, so waiting input comes
// first.
static int timeout_of(struct inflow *inflow) {
    if (inflow->fd < 0 || inflow->consumer->idle == NULL || is_readable(inflow->fd)) {
        return -1;
    }
    return inflow->consumer->idle(inflow->context);
}

static bool all_have_ended(const struct inflow *inflows, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (inflows[i].fd >= 0) {
            return false;
        }
    }
    return true;
}

bool pump(struct inflow *inflows, size_t count, int alarm_fd) {
    while (!all_have_ended(inflows, count)) {
        struct pollfd watched[STREAM_COUNT + 1];
        int timeout_ms = -1;
        for (size_t i = 0; i < count; i++) {
            const int due_ms = timeout_of(&inflows[i]);
            if (due_ms >= 0 && (timeout_ms < 0 || due_ms < timeout_ms)) {
                timeout_ms = due_ms;
            }
            watched[i] = (struct pollfd){.fd = inflows[i].fd, .events = POLLIN};
        }
        watched[count] = (struct pollfd){.fd = alarm_fd, .events = POLLIN};
        poll(watched, count + 1, timeout_ms);
        // What was written before an input ended is taken before that end.
        for (size_t i = 0; i < count; i++) {
            if ((watched[i].revents & POLLIN) != 0) {
                read_once(&inflows[i]);
            }
        }
        for (size_t i = 0; i < count; i++) {
            if (watched[i].revents != 0 && (watched[i].revents & POLLIN) == 0) {
                read_once(&inflows[i]);
            }
        }
        if (watched[count].revents != 0) {
            return false;
        }
    }
    return true;
}

bool pump_remainder(struct inflow *inflows, size_t count) {
    for (struct inflow *inflow = inflows; inflow < inflows + count; inflow++) {
        // Measured once, or a busy writer could keep this going. The extra read finds the end.
        int waiting = 0;
        ioctl(inflow->fd, FIONREAD, &waiting);
        for (size_t got = 0;
             inflow->fd >= 0 && got <= (size_t)waiting && is_readable(inflow->fd);) {
            got += read_once(inflow);
        }
    }
    return all_have_ended(inflows, count);
}

bool pump_log(const char *path, const struct consumer *consumer, void *context) {
    const bool is_stdin = strcmp(path, "-") == 0;
    struct inflow inflow = {
        .fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC),
        .consumer = consumer,
        .context = context,
    };
    inflow.error = inflow.fd < 0 ? errno : 0;
    pump(&inflow, 1, -1);
    if (inflow.error != 0) {
        report_error("cannot read %s: %s", is_stdin ? "stdin" : path, strerror(inflow.error));
    }
    return inflow.error == 0;
}

// systemd's native journal protocol: https://systemd.io/JOURNAL_NATIVE_PROTOCOL/
#include "sinks/log_socket.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

// A value with a newline goes with its length, so that it cannot pose as further fields.
static void append_field(struct buffer *out, const char *name, struct text value) {
    if (value.length == 0 && strcmp(name, "MESSAGE") != 0) {
        return;
    }
    buffer_append_string(out, name);
    if (memchr(value.bytes, '\n', value.length) == NULL) {
        buffer_append_byte(out, '=');
    } else {
        const uint64_t length = htole64(value.length);
        buffer_append_byte(out, '\n');
        buffer_append(out, (struct text){(const char *)&length, sizeof length});
    }
    buffer_append(out, value);
    buffer_append_byte(out, '\n');
}

static void append_number_field(struct buffer *out, const char *name, uint64_t number) {
    buffer_append_string(out, name);
    buffer_append_byte(out, '=');
    buffer_append_number(out, number);
    buffer_append_byte(out, '\n');
}

// An entry that is too large for a datagram goes as a sealed memory file.
static int send_as_file(struct sink *sink, struct text entry) {
    const int fd = memfd_create("quiet", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0) {
        return errno;
    }
    const int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE | F_SEAL_SEAL;
    const bool ready = kernel_write_quietly(fd, entry) == (ssize_t)entry.length &&
                       kernel_fcntl(fd, F_ADD_SEALS, seals) == 0;
    const int error = ready ? log_socket_send(sink, text_of(""), fd) : EMSGSIZE;
    kernel_close(fd);
    return error;
}

int journal_send(struct sink *sink, const struct message *message) {
    struct buffer *out = &sink->scratch;
    buffer_clear(out);
    append_field(out, "MESSAGE", log_socket_payload(message));
    append_number_field(out, "PRIORITY", log_socket_severity(message->level));
    append_field(out, "SYSLOG_IDENTIFIER", text_of(sink->program));
    append_number_field(out, "SYSLOG_PID", (uint64_t)getpid());
    append_field(out, "QUIET_RULE", text_of(message->rule));
    append_field(out, "QUIET_STREAM", text_of(STREAM_NAMES[message->stream]));
    append_field(out, "QUIET_LIBRARY", text_of(message->library));
    if (out->failed) {
        return ENOMEM;
    }
    int error = log_socket_connect(sink);
    if (error == 0) {
        error = log_socket_send(sink, buffer_text(out), -1);
    }
    return error == EMSGSIZE || error == ENOBUFS ? send_as_file(sink, buffer_text(out)) : error;
}

// The destinations syslog and journal. Each is a daemon behind a Unix socket.
#include "base/utf8.h"
#include "sinks/sink.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

static bool find_address(const struct destination *destination, struct sockaddr_un *address) {
    const size_t folder = strlen(destination->folder);
    const size_t path = strlen(destination->path);
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (folder + path >= sizeof address->sun_path) {
        return false;
    }
    memcpy(address->sun_path, destination->folder, folder);
    memcpy(address->sun_path + folder, destination->path, path);
    return true;
}

// Connecting to a stream waits while the daemon's backlog is full.
static int connect_as(struct sink *sink, int type, const struct sockaddr_un *address) {
    const int flags = SOCK_CLOEXEC | (sink->is_stalled ? SOCK_NONBLOCK : 0);
    if (!descriptor_adopt(&sink->descriptor, socket(AF_UNIX, type | flags, 0))) {
        return errno;
    }
    const struct timeval timeout = {.tv_usec = SINK_TIMEOUT_MS * 1000L};
    setsockopt(sink->descriptor.fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    sink->is_stream = type == SOCK_STREAM;
    if (kernel_syscall(SYS_connect, sink->descriptor.fd, address, sizeof *address) == 0) {
        return 0;
    }
    const int error = errno;
    sink->is_stalled |= error == EAGAIN;
    descriptor_close(&sink->descriptor);
    return error;
}

// Only a connected socket can tell when its reader has room. It also outlasts a chroot.
static int ensure_connected(struct sink *sink) {
    if (descriptor_is_ours(&sink->descriptor)) {
        return 0;
    }
    struct sockaddr_un address;
    if (!find_address(sink->destination, &address)) {
        return ENAMETOOLONG;
    }
    const int error = connect_as(sink, SOCK_DGRAM, &address);
    const bool may_be_stream = error == EPROTOTYPE && sink->destination->kind == TO_SYSLOG;
    return may_be_stream ? connect_as(sink, SOCK_STREAM, &address) : error;
}

static int send_at_once(struct sink *sink, struct text record, int attached) {
    // Daemons that serve glibc look for a NUL, and those that share code with TCP for a newline.
    static const char TERMINATOR[] = {'\0', '\n'};
    struct iovec content[] = {
        {(void *)record.bytes, record.length},
        {(void *)TERMINATOR, sink->is_stream ? sizeof TERMINATOR : 0},
    };
    struct msghdr header = {.msg_iov = content, .msg_iovlen = 2};
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof attached)];
    } rights = {0};
    if (attached >= 0) {
        rights.header.cmsg_level = SOL_SOCKET;
        rights.header.cmsg_type = SCM_RIGHTS;
        rights.header.cmsg_len = CMSG_LEN(sizeof attached);
        memcpy(rights.space + CMSG_LEN(0), &attached, sizeof attached);
        header.msg_control = &rights;
        header.msg_controllen = sizeof rights;
    }
    const long sent =
        kernel_syscall(SYS_sendmsg, sink->descriptor.fd, &header, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0) {
        return errno;
    }
    if ((size_t)sent < content[0].iov_len + content[1].iov_len) {
        // Or the next record would be taken for the rest of this one.
        descriptor_close(&sink->descriptor);
        return EIO;
    }
    sink->is_stalled = false;
    return 0;
}

static int send_with_timeout(struct sink *sink, struct text record, int attached) {
    int error = send_at_once(sink, record, attached);
    for (int64_t since_ms = 0; error == EAGAIN && sink_await_room(sink, &since_ms);) {
        error = send_at_once(sink, record, attached);
    }
    return error;
}

static bool means_daemon_has_gone(int error) {
    return error == ECONNREFUSED || error == ENOTCONN || error == ECONNRESET || error == EPIPE;
}

// `attached` is a descriptor to send along, or -1. A daemon that has restarted is found again.
static int send_record(struct sink *sink, struct text record, int attached) {
    int error = send_with_timeout(sink, record, attached);
    if (!means_daemon_has_gone(error)) {
        return error;
    }
    descriptor_close(&sink->descriptor);
    sink->is_stalled = false;
    error = ensure_connected(sink);
    return error != 0 ? error : send_with_timeout(sink, record, attached);
}

static unsigned severity_of(enum level level) {
    switch (level) {
    case LEVEL_ERROR:
        return LOG_ERR;
    case LEVEL_WARN:
        return LOG_WARNING;
    case LEVEL_DEBUG:
    case LEVEL_TRACE:
        return LOG_DEBUG;
    default:
        return LOG_INFO;
    }
}

static struct text without_line_end(const struct message *message) {
    struct text payload = message->bytes;
    payload.length -= text_ends_with(payload, '\n');
    payload.length -= text_ends_with(payload, '\r');
    return payload;
}

// syslog. A record is `<PRIORITY>TAG[PID]: TEXT`, sent without syslog(), whose openlog() state is
// the application's. The daemon adds the timestamp: the format would need local time, and
// localtime() takes a lock, allocates, and fixes the application's time zone.

// rsyslog cuts a record at 8,096 bytes, counted after it has escaped control characters.
enum {
    MAX_TAG_BYTES = 128,
    MAX_PART_BYTES = 7800,
    ESCAPE_BYTES = 4,
    MAX_CONTINUATION_BYTES = 3 // of a character in UTF-8
};

// A space, colon or bracket in the program's name would end the tag early.
static void append_tag(struct buffer *out, const char *program) {
    const char *tag = *program != '\0' ? program : "quiet";
    for (const char *at = tag; *at != '\0' && at < tag + MAX_TAG_BYTES; at++) {
        const bool ends_tag = (unsigned char)*at <= ' ' || *at == ':' || *at == '[';
        buffer_append(out, ends_tag ? text_of("_") : (struct text){at, 1});
    }
}

static void append_header(struct buffer *out, const char *program, enum level level) {
    buffer_append_byte(out, '<');
    buffer_append_number(out, LOG_USER | severity_of(level));
    buffer_append_byte(out, '>');
    append_tag(out, program);
    buffer_append_byte(out, '[');
    buffer_append_number(out, (uint64_t)getpid());
    buffer_append_string(out, "]: ");
}

static void append_part_mark(struct buffer *out, size_t number, size_t count) {
    buffer_append_string(out, "[part ");
    buffer_append_number(out, number);
    buffer_append_byte(out, '/');
    buffer_append_number(out, count);
    buffer_append_string(out, "] ");
}

// What would end the record early is spelt as rsyslog spells it.
static void append_part(struct buffer *out, struct text part, bool is_stream) {
    for (size_t i = 0; i < part.length; i++) {
        if (part.bytes[i] == '\0') {
            buffer_append_string(out, "#000");
        } else if (part.bytes[i] == '\n' && is_stream) {
            buffer_append_string(out, "#012");
        } else {
            buffer_append_byte(out, part.bytes[i]);
        }
    }
}

static struct text next_part(struct text *rest) {
    size_t length = 0;
    for (size_t escaped = 0; length < rest->length && escaped < MAX_PART_BYTES; length++) {
        escaped += (unsigned char)rest->bytes[length] < ' ' ? ESCAPE_BYTES : 1;
    }
    for (int i = 0; i < MAX_CONTINUATION_BYTES && length < rest->length; i++) {
        length += utf8_continues(rest->bytes[length]);
    }
    const struct text part = text_slice(*rest, 0, length);
    *rest = text_from(*rest, length);
    return part;
}

static size_t count_parts(struct text rest) {
    size_t count = 0;
    do {
        next_part(&rest);
        count++;
    } while (rest.length > 0);
    return count;
}

int syslog_send(struct sink *sink, const struct message *message) {
    struct text rest = without_line_end(message);
    const size_t count = count_parts(rest);
    int error = ensure_connected(sink);
    for (size_t number = 1; error == 0 && number <= count; number++) {
        struct buffer *out = &sink->scratch;
        buffer_clear(out);
        append_header(out, sink->program, message->level);
        if (count > 1) {
            append_part_mark(out, number, count);
        }
        append_part(out, next_part(&rest), sink->is_stream);
        error = out->failed ? ENOMEM : send_record(sink, buffer_text(out), -1);
    }
    return error;
}

// The journal: see https://systemd.io/JOURNAL_NATIVE_PROTOCOL/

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
    const int error = ready ? send_record(sink, text_of(""), fd) : EMSGSIZE;
    kernel_close(fd);
    return error;
}

int journal_send(struct sink *sink, const struct message *message) {
    struct buffer *out = &sink->scratch;
    buffer_clear(out);
    append_field(out, "MESSAGE", without_line_end(message));
    append_number_field(out, "PRIORITY", severity_of(message->level));
    append_field(out, "SYSLOG_IDENTIFIER", text_of(sink->program));
    append_number_field(out, "SYSLOG_PID", (uint64_t)getpid());
    append_field(out, "QUIET_RULE", text_of(message->rule));
    append_field(out, "QUIET_STREAM", text_of(STREAM_NAMES[message->stream]));
    append_field(out, "QUIET_LIBRARY", text_of(message->library));
    if (out->failed) {
        return ENOMEM;
    }
    int error = ensure_connected(sink);
    if (error == 0) {
        error = send_record(sink, buffer_text(out), -1);
    }
    return error == EMSGSIZE || error == ENOBUFS ? send_as_file(sink, buffer_text(out)) : error;
}

#include "sinks/log_socket.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

static bool address_of(const struct destination *destination, struct sockaddr_un *address) {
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
int log_socket_connect(struct sink *sink) {
    if (descriptor_is_ours(&sink->descriptor)) {
        return 0;
    }
    struct sockaddr_un address;
    if (!address_of(sink->destination, &address)) {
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

int log_socket_send(struct sink *sink, struct text record, int attached) {
    int error = send_with_timeout(sink, record, attached);
    if (!means_daemon_has_gone(error)) {
        return error;
    }
    descriptor_close(&sink->descriptor);
    sink->is_stalled = false;
    error = log_socket_connect(sink);
    return error != 0 ? error : send_with_timeout(sink, record, attached);
}

unsigned log_socket_severity(enum level level) {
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

struct text log_socket_payload(const struct message *message) {
    struct text payload = message->bytes;
    payload.length -= text_ends_with(payload, '\n');
    payload.length -= text_ends_with(payload, '\r');
    return payload;
}

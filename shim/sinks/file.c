#include "sinks/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

// argv[0] is the application's text, and must not lead out of the folder.
static const char *as_path_part(const char *program) {
    return strspn(program, ".") == strlen(program) || strchr(program, '/') ? "_" : program;
}

static const char *expand_path(struct sink *sink) {
    struct buffer *path = &sink->scratch;
    buffer_clear(path);
    buffer_append_string(path, sink->destination->folder);
    struct text rest = text_of(sink->destination->path);
    while (rest.length > 0) {
        if (text_starts_with(rest, "{pid}")) {
            buffer_append_number(path, (uint64_t)getpid());
            rest = text_from(rest, strlen("{pid}"));
        } else if (text_starts_with(rest, "{program}")) {
            buffer_append_string(path, as_path_part(sink->program));
            rest = text_from(rest, strlen("{program}"));
        } else {
            buffer_append_byte(path, rest.bytes[0]);
            rest = text_from(rest, 1);
        }
    }
    buffer_append_byte(path, '\0');
    return path->failed ? NULL : path->bytes;
}

static bool was_rotated(const struct sink *sink, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) {
        return errno == ENOENT;
    }
    return !file_id_equals(file_id_of(&status), sink->descriptor.file);
}

// A process that has dropped its privileges or changed its root may be unable to open the path
// again. The old file is then better than none, as long as it still has a name.
static bool is_still_named(const struct own_descriptor *own) {
    struct stat status;
    return own->is_open && fstat(own->fd, &status) == 0 && status.st_nlink > 0;
}

static int ensure_open(struct sink *sink) {
    const char *path = expand_path(sink);
    if (path == NULL) {
        return ENOMEM;
    }
    if (descriptor_is_ours(&sink->descriptor) && !was_rotated(sink, path)) {
        return 0;
    }
    struct own_descriptor fresh;
    if (!descriptor_adopt(&fresh, kernel_open(path, O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK))) {
        const int error = errno;
        return is_still_named(&sink->descriptor) ? 0 : error;
    }
    // The application may have closed the old descriptor, and the new one have got its number.
    if (fresh.fd != sink->descriptor.fd) {
        descriptor_close(&sink->descriptor);
    }
    if (!file_id_equals(fresh.file, sink->descriptor.file)) {
        sink->is_short_of_room = false;
        sink->ends_mid_line = false;
    }
    sink->descriptor = fresh;
    return 0;
}

// Sets `done` to how much was written.
static int append(struct sink *sink, struct text bytes, size_t *done) {
    int64_t since_ms = 0;
    // A second try follows a short write, if only to learn the reason.
    for (*done = 0; *done < bytes.length;) {
        const ssize_t written = kernel_write_quietly(sink->descriptor.fd, text_from(bytes, *done));
        const int error = written < 0 ? errno : EIO;
        if (written > 0) {
            *done += (size_t)written;
            sink->is_stalled = false;
        } else if (error != EAGAIN || !sink_await_room(sink, &since_ms)) {
            return error;
        }
    }
    return 0;
}

// Not if another writer has added to the file since.
static bool undo_write(int fd, size_t length) {
    const off_t end = kernel_syscall(SYS_lseek, fd, (off_t)0, SEEK_CUR);
    struct stat status;
    return end >= (off_t)length && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_size == end && kernel_syscall(SYS_ftruncate, fd, end - (off_t)length) == 0;
}

// Whoever follows the file starts again when it shrinks, so that must not happen for each message.
static int reserve_room(int fd, size_t length) {
    struct stat status;
    struct rlimit limit;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        return 0;
    }
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)status.st_size + length > limit.rlim_cur) {
        return EFBIG;
    }
    const long result =
        kernel_syscall(SYS_fallocate, fd, FALLOC_FL_KEEP_SIZE, status.st_size, length);
    return result != 0 && (errno == ENOSPC || errno == EDQUOT) ? errno : 0;
}

static int append_whole(struct sink *sink, struct text bytes) {
    const int fd = sink->descriptor.fd;
    size_t done = 0;
    int error = sink->is_short_of_room ? reserve_room(fd, bytes.length) : 0;
    if (error == 0) {
        error = append(sink, bytes, &done);
    }
    sink->is_short_of_room |= error == ENOSPC || error == EDQUOT || error == EFBIG;
    if (done > 0) {
        sink->ends_mid_line = error != 0 && !undo_write(fd, done);
    }
    return error;
}

int file_send(struct sink *sink, const struct message *message) {
    int error = ensure_open(sink);
    if (error == 0 && sink->ends_mid_line) {
        error = append_whole(sink, text_of("\n"));
    }
    return error != 0 ? error : append_whole(sink, message->bytes);
}

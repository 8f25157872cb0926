#include "output/forwarded.h"

#include "base/hash.h"
#include "process/process.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/vfs.h>

enum {
    BUCKETS = 8192,
    HASHES_PER_BUCKET = 4,
    // Descriptors that are this far apart share the hash of an unfinished line, and may spoil it.
    UNFINISHED_LINES = 512,
};

static _Atomic bool is_needed;
static bool stdout_goes_to_launcher;
static _Atomic uint32_t hashes[BUCKETS][HASHES_PER_BUCKET]; // the latest first
static _Atomic uint64_t unfinished_hashes[UNFINISHED_LINES];

void forwarded_note_rules(const struct ruleset *rules) {
    if (rules->acts_twice) {
        is_needed = true;
    }
}

static bool goes_to_launcher(enum stream stream) {
    return stream == STREAM_STDOUT && stdout_goes_to_launcher;
}

// The mark is the sticky bit, which means nothing on a pipe or socket that has no name.
void forwarded_mark(struct watch watch, int fd) {
    struct watched_file *file = watch.file;
    if (!is_needed || file->is_marked || process.is_sandboxed || goes_to_launcher(watch.stream)) {
        return;
    }
    file->is_marked = true;
    const int saved_errno = errno;
    struct statfs system;
    struct stat status;
    if (fstatfs(fd, &system) == 0 &&
        (system.f_type == PIPEFS_MAGIC || system.f_type == SOCKFS_MAGIC) &&
        fstat(fd, &status) == 0) {
        fchmod(fd, (status.st_mode & ACCESSPERMS) | S_ISVTX);
    }
    errno = saved_errno;
}

// Threads that race here lose a hash at worst, and that line is filtered twice.
static void remember(uint64_t hash) {
    _Atomic uint32_t *bucket = hashes[hash % BUCKETS];
    uint32_t moved = (uint32_t)(hash >> 32);
    for (size_t i = 0; i < HASHES_PER_BUCKET; i++) {
        moved = atomic_exchange_explicit(&bucket[i], moved, memory_order_relaxed);
    }
}

static void remember_lines(int fd, struct text text) {
    _Atomic uint64_t *unfinished = &unfinished_hashes[fd % UNFINISHED_LINES];
    const uint64_t at_line_start = hash_text(text_of(""));
    uint64_t hash = *unfinished ?: at_line_start;
    for (const char *end = NULL; (end = memchr(text.bytes, '\n', text.length)) != NULL;) {
        const size_t length = (size_t)(end - text.bytes) + 1;
        remember(hash_more(hash, text_slice(text, 0, length)));
        hash = at_line_start;
        text = text_from(text, length);
    }
    *unfinished = hash_more(hash, text);
}

static bool may_be_forwarded(ssize_t length) {
    return is_needed && length > 0 && process.is_active;
}

ssize_t forwarded_note_read(int fd, const void *bytes, ssize_t length) {
    if (may_be_forwarded(length) && fd_is_marked_pipe(fd)) {
        remember_lines(fd, (struct text){bytes, (size_t)length});
    }
    return length;
}

// libc closes its own FILEs, such as that of /etc/passwd, unseen. A cached answer would outlive
// them.
ssize_t forwarded_note_stdio_read(int fd, const void *bytes, ssize_t length) {
    if (may_be_forwarded(length) && fd_is_marked_pipe_uncached(fd)) {
        remember_lines(fd, (struct text){bytes, (size_t)length});
    }
    return length;
}

void forwarded_note_launcher(void) {
    stdout_goes_to_launcher = true;
}

bool forwarded_includes(enum stream stream, struct text line) {
    if (goes_to_launcher(stream)) {
        return true;
    }
    const uint64_t hash = hash_text(line);
    bool found = false;
    for (size_t i = 0; i < HASHES_PER_BUCKET; i++) {
        found |= hashes[hash % BUCKETS][i] == (uint32_t)(hash >> 32);
    }
    return found;
}

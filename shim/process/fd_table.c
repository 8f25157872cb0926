#include "process/fd_table.h"

#include "process/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sysmacros.h>
#include <termios.h>

// Why a file is watched. It may have several roles, and keeps its slot while it has any.
enum role {
    NO_ROLE = 0,
    LOG = 1,
    FIRST_STDOUT = 2,
    LATER_STDOUT = 4,
    FIRST_STDERR = 8,
    LATER_STDERR = 16,
};

// Higher descriptors are not watched. The table's untouched pages cost nothing.
enum {
    MAX_DESCRIPTORS = 64 * 1024
};

enum input {
    INPUT_UNKNOWN,
    INPUT_PLAIN,
    INPUT_MARKED
};

// A cached state is valid while its upper bits equal `generation`, so one store invalidates all.
enum {
    STATE_MASK = 0xff,
    GENERATION_STEP = 0x100,
};

struct descriptor {
    // An enum fd_state. From WATCHED on, it is WATCHED + slot * STREAM_COUNT + stream.
    _Atomic uint32_t state;
    _Atomic uint8_t leads_to; // the slot of its file plus 1, also if it is exempt; or 0
    _Atomic uint8_t input;
    _Atomic bool copy_of_stderr;
    _Atomic bool ever_watched;
};

struct watched_file watched_files[MAX_WATCHED_FILES];
static struct lock assigning;
static _Atomic bool scope_is_all;
static _Atomic uint32_t generation;
static _Atomic unsigned descriptors_used;
static struct descriptor descriptors[MAX_DESCRIPTORS];

static bool is_tracked(int fd) {
    return (unsigned)fd < MAX_DESCRIPTORS;
}

static struct descriptor *use(int fd) {
    unsigned used = descriptors_used;
    while (used <= (unsigned)fd &&
           !atomic_compare_exchange_weak(&descriptors_used, &used, (unsigned)fd + 1)) {
    }
    return &descriptors[fd];
}

static struct watched_file *find(struct file_id id) {
    for (size_t i = 0; i < MAX_WATCHED_FILES; i++) {
        if (watched_files[i].roles != 0 && file_id_equals(watched_file_id(&watched_files[i]), id)) {
            return &watched_files[i];
        }
    }
    return NULL;
}

static struct watched_file *take_free_place(struct file_id id) {
    struct watched_file *file = watched_files;
    while (file->roles != 0) {
        file++;
    }
    file->device = id.device;
    file->inode = id.inode;
    file->sharing = SHARING_UNKNOWN;
    file->is_binary = false;
    file->is_marked = false;
    if (lock_acquire(&file->sniffer_lock, LOCK_TIMEOUT_MS)) {
        file->sniffer = (struct binary_sniffer){0};
        file->is_sniffed = false;
        lock_release(&file->sniffer_lock);
    }
    return file;
}

// With NULL, no file has the role any more.
static void assign(enum role role, const struct file_id *id) {
    if (!lock_acquire(&assigning, LOCK_TIMEOUT_MS)) {
        return;
    }
    struct watched_file *file = id != NULL ? find(*id) : NULL;
    for (size_t i = 0; i < MAX_WATCHED_FILES; i++) {
        if (&watched_files[i] != file) {
            watched_files[i].roles &= ~(unsigned)role;
        }
    }
    if (id != NULL) {
        (file ?: take_free_place(*id))->roles |= role;
    }
    lock_release(&assigning);
    fd_invalidate_all();
}

static void assign_from(enum role role, int fd) {
    const int saved_errno = errno;
    struct stat status;
    const bool is_open = fstat(fd, &status) == 0;
    const struct file_id id = is_open ? file_id_of(&status) : (struct file_id){0};
    assign(role, is_open ? &id : NULL);
    errno = saved_errno;
}

void fd_table_start(const struct file_id *log) {
    assign(LOG, log);
    assign_from(FIRST_STDERR, STDERR_FILENO);
}

void fd_table_set_scope(bool all) {
    if (atomic_exchange(&scope_is_all, all) == all) {
        return;
    }
    if (all) {
        assign_from(FIRST_STDOUT, STDOUT_FILENO);
    } else {
        assign(FIRST_STDOUT | LATER_STDOUT, NULL);
    }
}

bool watched_file_needs_scope_all(const struct watched_file *file) {
    return (file->roles & ~(unsigned)(FIRST_STDOUT | LATER_STDOUT)) == 0;
}

static enum stream stream_of(int fd, const struct watched_file *file) {
    if (fd == STDERR_FILENO || descriptors[fd].copy_of_stderr) {
        return STREAM_STDERR;
    }
    const bool is_stdout = (file->roles & (LOG | FIRST_STDOUT | LATER_STDOUT)) != 0 ||
                           kernel_refers_to(STDOUT_FILENO, watched_file_id(file));
    return is_stdout ? STREAM_STDOUT : STREAM_STDERR;
}

// Holding text would hide the errors of a descriptor that can never be written, and O_DIRECT
// refuses a write that has been cut at a line end. That two descriptors both lead to /dev/null says
// nothing about what they carry.
static bool is_exempt(int fd, const struct stat *status) {
    const dev_t device = S_ISCHR(status->st_mode) ? status->st_rdev : 0;
    const int flags = kernel_fcntl(fd, F_GETFL, 0);
    return device == makedev(1, 7) || (device == makedev(1, 3) && fd > STDERR_FILENO) ||
           (flags & O_ACCMODE) == O_RDONLY || (S_ISREG(status->st_mode) && (flags & O_DIRECT) != 0);
}

static uint8_t classify(int fd) {
    struct stat status;
    if (fstat(fd, &status) != 0) {
        return UNKNOWN;
    }
    struct watched_file *file = find(file_id_of(&status));
    use(fd)->leads_to = file != NULL ? (uint8_t)(file - watched_files + 1) : 0;
    if (file == NULL || is_exempt(fd, &status)) {
        return UNWATCHED;
    }
    const enum stream stream = stream_of(fd, file);
    if (stream == STREAM_STDOUT && file->is_binary) {
        return UNWATCHED;
    }
    file->is_regular = S_ISREG(status.st_mode);
    file->is_terminal = S_ISCHR(status.st_mode) && status.st_rdev != makedev(1, 3);
    use(fd)->ever_watched = true;
    return (uint8_t)(WATCHED + (file - watched_files) * STREAM_COUNT + stream);
}

// A child of vfork has descriptors of its own, and its parent's table.
__attribute__((noinline)) static uint8_t classify_and_cache(int fd) {
    const uint32_t started_in = generation;
    const int saved_errno = errno;
    const uint8_t state = process.is_active ? classify(fd) : UNWATCHED;
    if (!process.is_active || !in_vfork_child()) {
        use(fd)->state = started_in | state;
    }
    errno = saved_errno;
    return state;
}

static unsigned cached_state(int fd) {
    if (!is_tracked(fd)) {
        return UNWATCHED;
    }
    const uint32_t state = descriptors[fd].state ^ generation;
    return state <= STATE_MASK ? state : UNKNOWN;
}

enum fd_state fd_cached(int fd) {
    const unsigned state = cached_state(fd);
    return state < WATCHED ? state : WATCHED;
}

struct watch fd_lookup(int fd) {
    unsigned state = cached_state(fd);
    if (state == UNKNOWN) {
        state = classify_and_cache(fd);
    }
    if (state < WATCHED) {
        return (struct watch){0};
    }
    state -= WATCHED;
    return (struct watch){&watched_files[state / STREAM_COUNT], state % STREAM_COUNT};
}

bool fd_is_marked_pipe_uncached(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 && (status.st_mode & S_ISVTX) != 0 &&
           (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

bool fd_is_marked_pipe(int fd) {
    if (!is_tracked(fd)) {
        return false;
    }
    if (descriptors[fd].input == INPUT_UNKNOWN) {
        use(fd)->input = fd_is_marked_pipe_uncached(fd) ? INPUT_MARKED : INPUT_PLAIN;
    }
    return descriptors[fd].input == INPUT_MARKED;
}

const struct watched_file *fd_file(int fd) {
    fd_lookup(fd);
    const unsigned slot = is_tracked(fd) ? descriptors[fd].leads_to : 0;
    return slot > 0 ? &watched_files[slot - 1] : NULL;
}

bool fd_was_ever_watched(unsigned first, unsigned last) {
    for (unsigned fd = first; fd <= last && fd < descriptors_used; fd++) {
        if (descriptors[fd].ever_watched) {
            return true;
        }
    }
    return false;
}

// An entry that is unknown already is left alone, so that its page is not touched.
void fd_invalidate(int fd) {
    if (is_tracked(fd) && (descriptors[fd].state != UNKNOWN || descriptors[fd].input != 0)) {
        descriptors[fd].state = UNKNOWN;
        descriptors[fd].input = INPUT_UNKNOWN;
    }
}

void fd_invalidate_all(void) {
    generation += GENERATION_STEP;
}

static bool may_change_state(void) {
    return process.is_active && !in_vfork_child();
}

static void set_copy_of_stderr(int fd, bool is_copy) {
    if (is_tracked(fd) && descriptors[fd].copy_of_stderr != is_copy && may_change_state()) {
        use(fd)->copy_of_stderr = is_copy;
    }
    fd_invalidate(fd);
}

static enum role later_role_of(int fd) {
    if (fd == STDOUT_FILENO && scope_is_all) {
        return LATER_STDOUT;
    }
    return fd == STDERR_FILENO ? LATER_STDERR : NO_ROLE;
}

const struct watched_file *fd_file_tied_to(int fd) {
    const enum role role = later_role_of(fd);
    for (size_t i = 0; i < MAX_WATCHED_FILES && role != NO_ROLE; i++) {
        if (watched_files[i].roles == role) {
            return &watched_files[i];
        }
    }
    return NULL;
}

void fd_note_redirected(int fd) {
    if (later_role_of(fd) != NO_ROLE && may_change_state()) {
        assign_from(later_role_of(fd), fd);
    }
}

void fd_note_closed(unsigned first, unsigned last) {
    for (unsigned fd = first; fd <= last && fd < descriptors_used; fd++) {
        set_copy_of_stderr((int)fd, false);
        if (descriptors[fd].ever_watched && may_change_state()) {
            descriptors[fd].ever_watched = false;
        }
    }
    // Once the file is closed and deleted, a file of data may get its inode.
    for (unsigned fd = first; fd <= last && fd <= STDERR_FILENO; fd++) {
        if (later_role_of((int)fd) != NO_ROLE && may_change_state()) {
            assign(later_role_of((int)fd), NULL);
        }
    }
}

void fd_note_copied(int original, int copy) {
    const bool of_stderr =
        original == STDERR_FILENO || (is_tracked(original) && descriptors[original].copy_of_stderr);
    set_copy_of_stderr(copy, of_stderr);
}

// daemon() and forkpty() go on to replace descriptors behind the hooks' back.
void fd_table_after_fork(void) {
    lock_reset(&assigning);
    for (size_t i = 0; i < MAX_WATCHED_FILES; i++) {
        lock_reset(&watched_files[i].sniffer_lock);
    }
    fd_invalidate_all();
}

static bool parent_prints_to(struct file_id id, int fd) {
    struct buffer path = {0};
    buffer_append_string(&path, "/proc/");
    buffer_append_number(&path, (uint64_t)getppid());
    buffer_append_string(&path, fd == STDOUT_FILENO ? "/fd/1" : "/fd/2");
    struct stat status;
    const bool prints = buffer_append_byte(&path, '\0') && !path.failed &&
                        stat(path.bytes, &status) == 0 && file_id_equals(file_id_of(&status), id);
    buffer_free(&path);
    return prints;
}

// A parent that has the file may have given it to other children, as a script or a launcher does.
// That says nothing of a terminal, which every typed command shares with a shell that only waits.
static bool seems_shared(const struct watched_file *file, int fd) {
    return (kernel_fcntl(fd, F_GETFL, 0) & O_APPEND) != 0 ||
           parent_prints_to(watched_file_id(file), STDOUT_FILENO) ||
           parent_prints_to(watched_file_id(file), STDERR_FILENO);
}

// An editor or a shell that takes single keys has its terminal to itself, and answers each at once.
static bool is_taking_keys(int fd) {
    struct termios settings;
    return tcgetattr(fd, &settings) == 0 && (settings.c_lflag & ICANON) == 0;
}

bool watch_is_shared(struct watched_file *file, int fd) {
    if (process.is_sandboxed) {
        return process.has_relatives;
    }
    if (file->is_terminal) {
        return process.has_relatives && !is_taking_keys(fd);
    }
    if (file->sharing == SHARING_UNKNOWN && !process.has_relatives) {
        file->sharing = seems_shared(file, fd) ? SHARED : NOT_SHARED;
    }
    return process.has_relatives || file->sharing == SHARED;
}

__attribute__((noinline)) static void sniff(struct watched_file *file, struct text bytes) {
    if (!lock_acquire(&file->sniffer_lock, LOCK_TIMEOUT_MS)) {
        return;
    }
    if (binary_sniff(&file->sniffer, bytes)) {
        file->is_binary = true;
        fd_invalidate_all();
    }
    file->is_sniffed = file->is_binary || file->sniffer.seen == BINARY_SNIFF_BYTES;
    lock_release(&file->sniffer_lock);
}

bool watch_finds_binary(struct watch watch, struct text bytes) {
    if (watch.stream != STREAM_STDOUT) {
        return false;
    }
    if (!watch.file->is_sniffed) {
        sniff(watch.file, bytes);
    }
    return watch.file->is_binary;
}

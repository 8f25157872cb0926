#include "output/barrier.h"

#include "output/sweep.h"
#include "output/thread.h"
#include "output/timer.h"
#include "process/process.h"
#include "sinks/host.h"

static _Atomic int lost_stdout;

static void release(enum whose whose, const struct output_file *only) {
    sweep_queues((struct sweep){on_any_descriptor(whose), RELEASE, AT_BARRIER, .only = only});
}

void barrier_spawn(void) {
    process.has_relatives = true;
    release(OF_OWN_THREAD, NULL);
}

// Where other threads hold text, the timer is no different from one of them.
void barrier_alone(void) {
    release(OF_OWN_THREAD, NULL);
    if (thread_is_lone_printer()) {
        timer_stop();
    } else {
        timer_stop_if_idle();
    }
}

static void release_before_end(enum write_mode write_mode) {
    const struct sweep sweep = {on_any_descriptor(OF_ALL_THREADS), RELEASE,
                                .write_mode = write_mode};
    if (sweep_queues(sweep).was_turned_away) {
        sweep_unfiltered();
    }
    if (process.is_active && !in_vfork_child()) {
        const int saved_errno = errno;
        sweep_notices(false);
        host_queue_spill();
        errno = saved_errno;
    }
}

void barrier_exec(void) {
    if (process.is_active && in_vfork_child()) {
        process.has_relatives = true;
    }
    release_before_end(AT_BARRIER);
}

void barrier_abort(void) {
    release_before_end(WHILE_ENDING);
}

void barrier_bypass(int fd) {
    const struct watched_file *file = output_files_hold_text() ? fd_lookup(fd).file : NULL;
    if (file != NULL) {
        release(OF_OWN_THREAD, output_file_of(file));
    }
}

static void release_if_regular(enum whose whose, int fd) {
    const struct watched_file *file = output_files_hold_text() ? fd_file(fd) : NULL;
    if (file != NULL && file->is_regular) {
        release(whose, output_file_of(file));
    }
}

void barrier_position(int fd) {
    release_if_regular(OF_ALL_THREADS, fd);
}

void barrier_path(const char *path) {
    const int saved_errno = errno;
    struct stat status;
    const bool exists = output_files_hold_text() && stat(path, &status) == 0;
    errno = saved_errno;
    for (size_t i = 0; exists && i < MAX_WATCHED_FILES; i++) {
        if (file_id_equals(watched_file_id(&watched_files[i]), file_id_of(&status))) {
            release(OF_ALL_THREADS, &output_files[i]);
        }
    }
}

// Merely asking for the position is no reason to tear another thread's line.
void barrier_seek(int fd, off_t offset, int whence) {
    release_if_regular(offset == 0 && whence == SEEK_CUR ? OF_OWN_THREAD : OF_ALL_THREADS, fd);
}

static void finish_file(const struct watched_file *file) {
    sweep_queues((struct sweep){on_any_descriptor(OF_ALL_THREADS), FINISH, AT_BARRIER,
                                output_file_of(file), .gives_up = true});
}

static struct sweep_result finish(unsigned first, unsigned last) {
    const struct sweep sweep = {
        {OF_ALL_THREADS, first, last}, FINISH, AT_BARRIER, .gives_up = true};
    const struct watched_file *tied = first == last ? fd_file_tied_to((int)first) : NULL;
    struct sweep_result result = {0};
    if (fd_was_ever_watched(first, last)) {
        result = sweep_queues(sweep);
    }
    if (tied != NULL) {
        finish_file(tied);
    }
    return result;
}

int barrier_close(unsigned first, unsigned last) {
    return finish(first, last).error;
}

void barrier_replace(unsigned first, unsigned last) {
    const int error = finish(first, last).stdout_error;
    if (error != 0) {
        lost_stdout = error;
    }
}

void barrier_shut_down(int fd) {
    const struct watched_file *file = output_files_hold_text() ? fd_lookup(fd).file : NULL;
    if (file != NULL) {
        finish_file(file);
    }
}

int barriers_lost_stdout(void) {
    return lost_stdout;
}

void barriers_after_fork(void) {
    lost_stdout = 0;
}

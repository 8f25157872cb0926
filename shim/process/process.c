#include "process/process.h"

struct process process;

void process_start(bool is_preloaded) {
    process.pid = getpid();
    process.trusts_libc_on_threads = libc_counts_threads();
    if (!libc_counts_threads() && !is_preloaded) {
        process.is_threaded = true;
    }
}

void process_after_fork(void) {
    process.pid = getpid();
    process.is_threaded = false;
    process.trusts_libc_on_threads = thread_is_alone();
}

void process_set_active(bool is_active) {
    process.is_active = is_active;
}

void process_note_sandbox(void) {
    process.is_sandboxed = true;
}

void process_note_relatives(void) {
    process.has_relatives = true;
}

void process_note_application_thread(void) {
    process.is_threaded = true;
}

void process_note_timer_thread(void) {
    if (process_is_threaded()) {
        process.is_threaded = true;
    }
    process.trusts_libc_on_threads = false;
}

bool process_note_exiting(void) {
    return !atomic_exchange(&process.is_exiting, true);
}

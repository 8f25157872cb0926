// A call waits for nothing that it would not wait for without the shim: not for another thread's
// blocked write, and not for a FILE's lock.
#include "tests/e2e/stalled_reader.h"

enum {
    // A wait that the shim gives up after a second would pass for no wait. This many are a hang.
    REPEATS = 40,
    STALL_MICROSECONDS = 300 * 1000,
};

static Command playing(const char *const *steps) {
    const char *host = build_host("safety/waiting.c", "-O2");
    return (Command){.argv = joined(LIST(host, "stream:stderr", "write:NOISE\n"), steps),
                     .rules = DROP_NOISE_ANYWHERE,
                     .timeout_seconds = HANG_SECONDS};
}

static Command behind_blocked_write(const char *flood, const char *const *steps) {
    const char *start_flood = formatted("start:b:flood_stdout:%s", flood);
    return playing(joined(LIST(start_flood, "await_blocked:b"), steps));
}

// How much of the flood reaches stdout may differ.
static void assert_ends_unread(Command command) {
    Result baseline = run_unread(command);
    assert_has(baseline.err, "NOISE");
    assert_has(baseline.err, "done\n");
    command.shim = true;
    Result result = run_unread(command);
    assert_int_equal(result.status, baseline.status);
    assert_bytes(result.err, lines_without(baseline.err, "NOISE"));
}

typedef struct {
    const char *name;
    const char *step;
    bool locks_stdout; // Then it waits behind a blocked fwrite even without the shim.
} Call;

static const Call calls[] = {
    {"fork", "in_child:nothing", false},
    {"child_that_prints", "in_child:write:child\n", false},
    {"posix_spawn", "spawn_echo", false},
    {"thread_end", "in_thread:nothing", false},
    {"thread_end_after_stderr_text", "in_thread:fputs:piece", false},
    {"thread_end_after_buffered_line", "in_thread:to_stdout:line\n", true},
    {"thread_end_after_buffered_piece", "in_thread:to_stdout:piece", true},
    {"buffered_line", "to_stdout:line\n", true},
    {"fflush_of_all", "flush_all", true},
    {"fflush_of_empty_stdout", "flush_stdout", true},
    {"fflush_of_stderr", "flushed:piece", false},
    {"write_to_stderr", "write:line\n", false},
    {"write_to_own_file", "write_own_file:line\n", false},
    {"close_of_a_copy", "close_copy_of_stdout", false},
    {"fsync_of_stderr", "fsync", false},
    {"poll", "poll_own_pipe", false},
    {"signal_handler", "in_handler:write:line\n", false},
};

// The host is killed from outside, so that the shim does not wait for the flood's last text.
static void call_passes_a_blocked_write(void **state) {
    const Call *call = *state;
    const char *const *steps = LIST(formatted("repeat:%d:%s", REPEATS, call->step), "write:done\n",
                                    "in_child:kill_parent");
    assert_ends_unread(behind_blocked_write("lines", steps));
    assert_ends_unread(behind_blocked_write("blocks", steps));
    if (!call->locks_stdout) {
        assert_ends_unread(behind_blocked_write("fwrite", steps));
    }
}

static void process_ends_behind_a_blocked_write(void **state) {
    Command command = behind_blocked_write("lines", LIST("write:done\n", *state));
    command.argv = repeatedly(REPEATS, command.argv);
    assert_ends_unread(command);
    assert_text(read_file("notes"), repeated("0\n", 2 * (size_t)REPEATS));
}

// The reader resumes after a moment. The line's start is in the queue, which worker b has locked.
static void line_that_ends_behind_a_blocked_write_keeps_its_order(void **state) {
    (void)state;
    const char *flood = formatted("start:b:repeat:100:write:%s\n", repeated("x", 1000));
    Command command = playing(LIST("stream:stdout", "on:c:write:start ", flood, "await_blocked:b",
                                   "on:c:fputs:end\n", "flush", "await:b"));
    command.rules = LONG_HOLD DROP_NOISE_ANYWHERE;
    command.shim = true;
    Process *process = start(command);
    usleep(STALL_MICROSECONDS);
    assert_has(finish(process).out, "\nstart end\n");
}

// Worker b takes the FILE's lock and keeps it.
static void assert_passes_the_lock(const char *buffering, const char *setup, const char *print) {
    Command command = playing(LIST(buffering, "flushed:start\n", "on:b:lock", setup,
                                   formatted("%s:late\n", print), formatted("%s:NOISE\n", print),
                                   "fflush_unlocked", "_exit"));
    assert_text(assert_only_noise_is_lost(command).result.err, "start\nlate\n");
}

static const char *const bufferings[] = {"buffering:none", "buffering:line", "buffering:full"};

static void unlocked_calls_take_no_lock(void **state) {
    (void)state;
    const char *const prints[] = {"fputs_unlocked", "fwrite_unlocked", "fputc_unlocked", "inline"};
    for (size_t buffering = 0; buffering < COUNT_OF(bufferings); buffering++) {
        for (size_t print = 0; print < COUNT_OF(prints); print++) {
            assert_passes_the_lock(bufferings[buffering], "nothing", prints[print]);
        }
    }
}

static void calls_take_no_lock_when_locking_is_the_callers_job(void **state) {
    (void)state;
    const char *const prints[] = {"fputs", "fwrite", "flushed"};
    for (size_t buffering = 0; buffering < COUNT_OF(bufferings); buffering++) {
        for (size_t print = 0; print < COUNT_OF(prints); print++) {
            assert_passes_the_lock(bufferings[buffering], "locking_by_caller", prints[print]);
        }
    }
}

static void thread_ends_while_a_file_that_it_printed_to_is_locked(void **state) {
    (void)state;
    const char *const prints[] = {"on:b:fputs:line\n", "on:b:fputs:piece", "on:b:flushed:piece"};
    for (size_t buffering = 0; buffering < COUNT_OF(bufferings); buffering++) {
        for (size_t print = 0; print < COUNT_OF(prints); print++) {
            Command command =
                playing(LIST(bufferings[buffering], prints[print], "lock", "join:b", "unlock"));
            assert_exited(assert_only_noise_is_lost(command).result, 0);
        }
    }
}

static void process_forks_and_polls_while_a_file_is_locked(void **state) {
    (void)state;
    Command command = playing(LIST("buffering:full", "flushed:piece", "on:b:lock",
                                   "in_child:nothing", "spawn_echo", "poll_own_pipe", "exec"));
    assert_text(assert_only_noise_is_lost(command).result.err, "piece");
}

// The worker only adds to the buffer, so without the shim it reaches no cancellation point.
static void pending_cancellation_loses_no_buffered_text(void **state) {
    (void)state;
    const char *const prints[] = {"inline:line\n", "inline:NOISE\n", "inline:piece",
                                  "fputs_unlocked:line\n", "fputs:NOISE\n"};
    for (size_t print = 0; print < COUNT_OF(prints); print++) {
        const char *step = formatted("in_thread:locked_and_cancelled:%s", prints[print]);
        Command command = playing(LIST("buffering:full", "flushed:start\n", "fputs:buffered\n",
                                       step, "flushed:\ndone\n"));
        assert_has(assert_only_noise_is_lost(command).result.err, "done\n");
    }
}

// Without the shim the worker is cancelled at the first flush, with or without its line in it.
static void assert_cancellation_leaves_the_file_unlocked(const char *buffering, const char *print) {
    const char *step = formatted("in_thread:repeat:2000:locked_and_cancelled:%s", print);
    Command command = playing(LIST(buffering, step, "flushed:\ndone\n"));
    assert_has(run_without_shim(command).err, "\ndone\n");
    Result result = run_with_shim(command);
    assert_exited(result, 0);
    assert_has(result.err, "\ndone\n");
    assert_lacks(result.err, "NOISE\n");
}

static void thread_that_is_cancelled_under_flockfile_leaves_the_file_unlocked(void **state) {
    (void)state;
    const char *const prints[] = {"inline:a line\n", "inline:NOISE\n", "fputs:NOISE\n"};
    for (size_t buffering = 0; buffering < COUNT_OF(bufferings); buffering++) {
        for (size_t print = 0; print < COUNT_OF(prints); print++) {
            assert_cancellation_leaves_the_file_unlocked(bufferings[buffering], prints[print]);
        }
    }
}

int main(void) {
    struct CMUnitTest call_tests[COUNT_OF(calls)];
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        call_tests[i] = row_test(calls[i].name, call_passes_a_blocked_write, &calls[i]);
    }
    const struct CMUnitTest tests[] = {
        row_test("exec", process_ends_behind_a_blocked_write, "exec"),
        row_test("exit", process_ends_behind_a_blocked_write, "exit"),
        row_test("_exit", process_ends_behind_a_blocked_write, "_exit"),
        E2E_TEST(line_that_ends_behind_a_blocked_write_keeps_its_order),
        E2E_TEST(unlocked_calls_take_no_lock),
        E2E_TEST(calls_take_no_lock_when_locking_is_the_callers_job),
        E2E_TEST(thread_ends_while_a_file_that_it_printed_to_is_locked),
        E2E_TEST(process_forks_and_polls_while_a_file_is_locked),
        E2E_TEST(pending_cancellation_loses_no_buffered_text),
        E2E_TEST(thread_that_is_cancelled_under_flockfile_leaves_the_file_unlocked),
    };
    return cmocka_run_group_tests(call_tests, NULL, NULL) +
           cmocka_run_group_tests(tests, NULL, NULL);
}

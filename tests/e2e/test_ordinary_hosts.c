// Held text changes nothing for a program that is interrupted in a write, handles or sends itself
// signals, or reads its own output back.
#include <gnu/libc-version.h>
#include <signal.h>
#include <string.h>

#include "tests/e2e/stalled_reader.h"

enum {
    // A wait that the shim gives up after a second would pass for no wait. This many are a hang.
    REPEATS = 40,
};

static const char WITHOUT_UNWIND_TABLES[] = "-fno-asynchronous-unwind-tables -fno-unwind-tables";

static Command playing_built_with(const char *flags, const char *const *steps) {
    const char *host = build_host("safety/ordinary.c", flags);
    return (Command){
        .argv = joined(LIST(host, "stream:stderr", "write:NOISE\n", "stream:stdout"), steps),
        .rules = LONG_HOLD DROP_NOISE_ANYWHERE,
        .timeout_seconds = HANG_SECONDS};
}

static Command playing(const char *const *steps) {
    return playing_built_with(NULL, steps);
}

static void assert_ends_though_stdout_is_not_read(Command command) {
    Result baseline = run_unread(command);
    assert_text(baseline.err, "NOISE\n");
    command.shim = true;
    Result result = run_unread(command);
    assert_int_equal(result.status, baseline.status);
    assert_text(result.err, "");
}

// The state says how the handler ends. A daemon shuts down like this when its log has stalled.
static void exit_does_not_resume_an_interrupted_write(void **state) {
    const char *write = formatted("start:b:write_until_signalled:%s", (const char *)*state);
    assert_ends_though_stdout_is_not_read(playing(
        LIST("on:b:write:piece", "fill_pipe", write, "await_stuck:b", "signal:b", "await:b")));
}

static void cancelled_write_neither_resumes_nor_loses_the_piece_before_it(void **state) {
    (void)state;
    Command command = playing(LIST("stream:stderr", "capture:pipe", "on:b:write:piece", "fill_pipe",
                                   "start:b:write:\n", "await_stuck:b", "cancel:b", "copy_captured",
                                   "write:\n", "copy_captured"));
    assert_has(run_without_shim(command).out, "piece\n");
    assert_has(run_with_shim(command).out, "piece\n");
}

// The main thread has flushed the start of a line, and worker b is blocked in a write.
static Command behind_blocked_write(const char *step) {
    return playing(LIST("write_through_copy:line\n", "flushed:start ", "fill_pipe",
                        "start:b:write:line\n", "await_stuck:b",
                        formatted("repeat:%d:%s", REPEATS, step), "get_killed"));
}

static void end_of_a_line_enters_the_buffer_behind_a_blocked_write(void **state) {
    (void)state;
    assert_ends_though_stdout_is_not_read(behind_blocked_write("fputs:end\n"));
}

static void file_with_the_number_of_a_closed_copy_closes_behind_a_blocked_write(void **state) {
    (void)state;
    assert_ends_though_stdout_is_not_read(behind_blocked_write("open_and_close:/dev/null"));
}

static void handler_without_unwind_tables_exits_though_the_pipe_is_full(void **state) {
    (void)state;
    assert_ends_though_stdout_is_not_read(playing_built_with(
        WITHOUT_UNWIND_TABLES, LIST("write:piece", "fill_pipe", "in_handler:_exit")));
}

static void handler_without_unwind_tables_keeps_its_line_after_noise(void **state) {
    (void)state;
    Command command = playing_built_with(WITHOUT_UNWIND_TABLES,
                                         LIST("write:NOISE ", "in_handler:write:caught\n"));
    assert_output(run_with_shim(command), "NOISE caught\n", "");
}

static void handler_that_blocks_no_signal_keeps_its_line_after_noise(void **state) {
    (void)state;
    Command command =
        playing(LIST("handler_flag:nodefer", "write:NOISE ", "in_handler:write:caught\n"));
    assert_output(run_with_shim(command), "NOISE caught\n", "");
}

static void handler_without_unwind_tables_raises_its_signal_again_and_loses_nothing(void **state) {
    (void)state;
    Command command = playing_built_with(
        WITHOUT_UNWIND_TABLES, LIST("handler_flag:resethand", "write:piece", "in_handler:raise"));
    Result result = assert_only_noise_is_lost(command).result;
    assert_killed(result, SIGTERM);
    assert_text(result.out, "piece");
}

static void require_hooked_pthread_kill(void) {
    if (strverscmp(gnu_get_libc_version(), "2.34") < 0) {
        skip_because("the shim leaves the pthread_kill of this glibc alone");
    }
}

// The state names the call. The piece makes the shim install its handlers.
static void signal_to_another_thread_ends_the_process_at_once(void **state) {
    const char *way = *state;
    if (strcmp(way, "pthread_kill") == 0) {
        require_hooked_pthread_kill();
    }
    Command command =
        playing(LIST("write:piece", "write:\n", formatted("on:b:terminate_main:%s", way)));
    Result result = assert_only_noise_is_lost(command).result;
    assert_killed(result, SIGTERM);
    assert_text(result.out, "piece\n");
}

static void sigkill_to_the_own_thread_loses_no_text(void **state) {
    (void)state;
    require_hooked_pthread_kill();
    Result result =
        assert_only_noise_is_lost(playing(LIST("write:piece", "kill_own_thread"))).result;
    assert_killed(result, SIGKILL);
    assert_text(result.out, "piece");
}

static void assert_ready_to_be_read_back(const char *capture, const char *text, const char *check) {
    Command command = playing(LIST("stream:stderr", capture, formatted("write:%s", text), check));
    if (!has_text(observe(command).notes, "ready 1")) {
        skip_because("this glibc or kernel lacks the call");
    }
    assert_text(assert_only_noise_is_lost(command).notes, "ready 1\n");
}

// The state names the call that looks for input.
static void own_piece_is_ready_to_be_read_back(void **state) {
    assert_ready_to_be_read_back("capture:socket", "piece", *state);
}

// Elsewhere a piece of this size is taken for a copied buffer, and stays held.
static void own_piece_of_a_buffers_size_is_ready_to_be_read_back(void **state) {
    (void)state;
    assert_ready_to_be_read_back("capture:pipe", repeated("x", 1024), "poll");
}

// Only a blank line in CRLF ends a protocol's header, and so hands a piece to the next thread.
static void line_that_starts_after_a_crlf_stays_whole(void **state) {
    const char *print = *state;
    Command command = playing(LIST(
        formatted("on:b:%s:started\r\n[worker b] ", print), formatted("on:b:%s:loaded", print),
        formatted("on:b:%s:\r\n[worker b] ", print),
        formatted("on:c:%s:[worker c] saved\r\n", print), formatted("on:b:%s:done\r\n", print)));
    assert_output(run_with_shim(command),
                  "started\r\n[worker b] loaded\r\n[worker c] saved\r\n[worker b] done\r\n", "");
}

int main(void) {
    const CMUnitTestFunction ends_at_once = signal_to_another_thread_ends_the_process_at_once;
    const struct CMUnitTest tests[] = {
        row_test("exit_after_eintr", exit_does_not_resume_an_interrupted_write, "return"),
        row_test("exit_after_a_jump", exit_does_not_resume_an_interrupted_write, "jump"),
        E2E_TEST(cancelled_write_neither_resumes_nor_loses_the_piece_before_it),
        E2E_TEST(end_of_a_line_enters_the_buffer_behind_a_blocked_write),
        E2E_TEST(file_with_the_number_of_a_closed_copy_closes_behind_a_blocked_write),
        E2E_TEST(handler_without_unwind_tables_exits_though_the_pipe_is_full),
        E2E_TEST(handler_without_unwind_tables_keeps_its_line_after_noise),
        E2E_TEST(handler_that_blocks_no_signal_keeps_its_line_after_noise),
        E2E_TEST(handler_without_unwind_tables_raises_its_signal_again_and_loses_nothing),
        row_test("pthread_kill", ends_at_once, "pthread_kill"),
        row_test("pthread_sigqueue", ends_at_once, "pthread_sigqueue"),
        row_test("tgkill", ends_at_once, "tgkill"),
        row_test("syscall_tgkill", ends_at_once, "syscall_tgkill"),
        row_test("syscall_kill", ends_at_once, "syscall_kill"),
        row_test("kill_while_blocked", ends_at_once, "kill_while_blocked"),
        E2E_TEST(sigkill_to_the_own_thread_loses_no_text),
        row_test("read_back_by_recvmmsg", own_piece_is_ready_to_be_read_back, "recvmmsg"),
        row_test("read_back_by_epoll_pwait2", own_piece_is_ready_to_be_read_back, "epoll_pwait2"),
        E2E_TEST(own_piece_of_a_buffers_size_is_ready_to_be_read_back),
        row_test("crlf_by_write", line_that_starts_after_a_crlf_stays_whole, "write"),
        row_test("crlf_by_fputs", line_that_starts_after_a_crlf_stays_whole, "fputs"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

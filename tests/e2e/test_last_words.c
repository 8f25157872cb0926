// An unfinished line at a barrier comes out as it would without the shim.
#include <signal.h>
#include <string.h>

#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

#define ENDINGS "safety/endings.c"
#define HANDOVERS "safety/handovers.c"

// What a barrier does with an unfinished line that a rule would drop.
typedef enum {
    FILTERS,
    RELEASES,
    CONTINUES_LINE, // The host then prints more on the same line, so neither can be seen.
} Effect;

typedef struct {
    const char *name;
    const char *host;
    Effect effect;
    const char *before;   // A step before the last words, or NULL.
    const char *wrapper;  // The step that prints them goes after this, if it is not NULL.
    const char *after[4]; // The steps after them.
} Barrier;

static const Barrier barriers[] = {
    {"return", ENDINGS, FILTERS, .after = {"end_by:return"}},
    {"exit", ENDINGS, FILTERS, .after = {"end_by:exit"}},
    {"_exit", ENDINGS, FILTERS, .after = {"end_by:_exit"}},
    {"_Exit", ENDINGS, FILTERS, .after = {"end_by:_Exit"}},
    {"exit_group", ENDINGS, FILTERS, .after = {"exit_group"}},
    {"quick_exit", ENDINGS, FILTERS, .after = {"end_by:quick_exit"}},
    {"errx", ENDINGS, CONTINUES_LINE, .after = {"end_by:errx"}},
    {"error", ENDINGS, CONTINUES_LINE, .after = {"end_by:error"}},
    {"exit_handler", ENDINGS, FILTERS, .wrapper = "at_exit:", .after = {"end_by:exit"}},
    {"quick_exit_handler", ENDINGS, FILTERS, .wrapper = "at_exit:", .after = {"end_by:quick_exit"}},
    {"abort", ENDINGS, RELEASES, .after = {"end_by:abort"}},
    {"assert", ENDINGS, RELEASES, .after = {"assert"}},
    {"segfault", ENDINGS, RELEASES, .after = {"segfault"}},
    {"bus_error", ENDINGS, RELEASES, .after = {"bus_error"}},
    {"trap", ENDINGS, RELEASES, .after = {"trap"}},
    {"SIGTERM", ENDINGS, RELEASES, .after = {"be_killed:TERM"}},
    {"SIGINT", ENDINGS, RELEASES, .after = {"be_killed:INT"}},
    {"SIGHUP", ENDINGS, RELEASES, .after = {"be_killed:HUP"}},
    {"SIGQUIT", ENDINGS, RELEASES, .after = {"be_killed:QUIT"}},
    {"SIGALRM", ENDINGS, RELEASES, .after = {"be_killed:ALRM"}},
    {"SIGTERM_with_a_live_thread", ENDINGS, RELEASES,
     .wrapper = "in_staying_thread:", .after = {"be_killed:TERM"}},
    {"SIGTERM_from_its_own_handler", ENDINGS, RELEASES, .before = "pass_on_sigterm",
     .after = {"be_killed:TERM"}},
    {"arithmetic_error", ENDINGS, RELEASES, .after = {"arithmetic_error"}},
    {"crash_handler_that_exits", ENDINGS, CONTINUES_LINE, .before = "handle_crash:end_by:_exit",
     .after = {"segfault"}},
    {"crash_handler_that_aborts", ENDINGS, CONTINUES_LINE, .before = "handle_crash:end_by:abort",
     .after = {"segfault"}},
    {"crash_handler_set_during_the_hold", ENDINGS, CONTINUES_LINE,
     .after = {"handle_crash:end_by:_exit", "segfault"}},
    {"crash_after_a_handler_came_and_went", ENDINGS, RELEASES,
     .after = {"handle_crash:end_by:_exit", "restore_handler", "segfault"}},
    {"crash_in_another_thread", ENDINGS, RELEASES, .after = {"in_thread:segfault"}},
    {"end_of_the_main_thread", ENDINGS, FILTERS, .after = {"end_by:pthread_exit"}},
    {"end_of_a_thread", ENDINGS, FILTERS, .wrapper = "in_thread:", .after = {"end_by:abort"}},
    {"cancelled_thread", ENDINGS, FILTERS,
     .wrapper = "in_cancelled_thread:", .after = {"end_by:abort"}},
    {"thread_destructor", ENDINGS, FILTERS, .wrapper = "in_thread_destructor:"},
    {"exit_with_a_live_thread", ENDINGS, FILTERS, .wrapper = "in_staying_thread:"},
    {"_exit_with_a_live_thread", ENDINGS, FILTERS,
     .wrapper = "in_staying_thread:", .after = {"end_by:_exit"}},
    {"abort_with_a_live_thread", ENDINGS, RELEASES,
     .wrapper = "in_staying_thread:", .after = {"end_by:abort"}},
    {"exec_with_a_live_thread", ENDINGS, RELEASES,
     .wrapper = "in_staying_thread:", .after = {"exec"}},

    {"execl", HANDOVERS, RELEASES, .after = {"exec_by:execl"}},
    {"execlp", HANDOVERS, RELEASES, .after = {"exec_by:execlp"}},
    {"execle", HANDOVERS, RELEASES, .after = {"exec_by:execle"}},
    {"execv", HANDOVERS, RELEASES, .after = {"exec_by:execv"}},
    {"execvp", HANDOVERS, RELEASES, .after = {"exec_by:execvp"}},
    {"execvpe", HANDOVERS, RELEASES, .after = {"exec_by:execvpe"}},
    {"execve", HANDOVERS, RELEASES, .after = {"exec_by:execve"}},
    {"fexecve", HANDOVERS, RELEASES, .after = {"exec_by:fexecve"}},
    {"execveat", HANDOVERS, RELEASES, .after = {"exec_by:execveat"}},
    {"failed_exec", HANDOVERS, RELEASES, .after = {"fail_to_exec", "fputs:\nnext\n"}},
    {"fork", HANDOVERS, RELEASES, .after = {"fork_and:write:child\n", "fputs:parent\n"}},
    {"clone", ENDINGS, RELEASES, .after = {"clone_and_wait"}},
    {"vfork", HANDOVERS, RELEASES, .after = {"vfork_and_exec"}},
    {"daemon", HANDOVERS, RELEASES, .after = {"daemon", "fputs:daemon\n"}},
    {"system", HANDOVERS, RELEASES, .after = {"spawn_by:system"}},
    {"popen", HANDOVERS, RELEASES, .after = {"spawn_by:popen"}},
    {"posix_spawn", HANDOVERS, RELEASES, .after = {"spawn_by:posix_spawn"}},
    {"posix_spawnp", HANDOVERS, RELEASES, .after = {"spawn_by:posix_spawnp"}},
    {"close", HANDOVERS, FILTERS, .after = {"close_by:close"}},
    {"fclose", HANDOVERS, FILTERS, .after = {"close_by:fclose"}},
    {"close_range", HANDOVERS, FILTERS, .after = {"close_by:close_range"}},
    {"closefrom", HANDOVERS, FILTERS, .after = {"close_by:closefrom"}},
    {"dup2", HANDOVERS, FILTERS, .after = {"replace_by:dup2", "fputs:new file\n"}},
    {"dup3", HANDOVERS, FILTERS, .after = {"replace_by:dup3", "fputs:new file\n"}},
    {"freopen", HANDOVERS, FILTERS, .after = {"replace_by:freopen", "fputs:new file\n"}},
};

static Command reaching(const Barrier *barrier, const char *stream, const char *printing_step) {
    const char *wrapper = barrier->wrapper != NULL ? barrier->wrapper : "";
    // A NULL step ends its list.
    const char *const *opening =
        joined(LIST(build_host(barrier->host, "-O2"), stream, "write:NOISE\n", barrier->before),
               LIST(formatted("%s%s", wrapper, printing_step)));
    return (Command){.argv = joined(opening, barrier->after),
                     .rules = DROP_NOISE_ANYWHERE,
                     .timeout_seconds = 60};
}

static void assert_effect_on_noise(const Barrier *barrier) {
    Command command = reaching(barrier, "stream:stdout", "write:last NOISE");
    command.rules = LONG_HOLD DROP_NOISE_ANYWHERE;
    Result baseline = run_without_shim(command);
    Result result = run_with_shim(command);
    assert_has(baseline.out, "last NOISE");
    assert_int_equal(result.status, baseline.status);
    assert_int_equal(count_text(result.out, "last NOISE"), barrier->effect == RELEASES ? 1 : 0);
}

// Text that was never flushed is in here too: a barrier that loses it without the shim, or writes
// it twice, does the same with it.
static void last_words_come_out(void **state) {
    const Barrier *barrier = *state;
    const char *const streams[] = {"stream:stdout", "stream:stderr"};
    const char *const ways[] = {"write", "flushed", "fputs", "inline"};
    for (size_t stream = 0; stream < COUNT_OF(streams); stream++) {
        for (size_t way = 0; way < COUNT_OF(ways); way++) {
            const char *step = formatted("%s:whole line\nlast words", ways[way]);
            assert_only_noise_is_lost(reaching(barrier, streams[stream], step));
        }
    }
    if (barrier->effect != CONTINUES_LINE) {
        assert_effect_on_noise(barrier);
    }
}

// libc writes its own message by a call that no hook sees, so the two share no stream here.
static void last_words_survive_an_abort_inside_libc(void **state) {
    (void)state;
    const char *host = build_host(ENDINGS, "-O2");
    Observation seen = assert_only_noise_is_lost(
        (Command){.argv = LIST(host, "write:NOISE\n", "flushed:last words", "free_twice")});
    assert_killed(seen.result, SIGABRT);
}

static void crash_writes_only_what_was_flushed(void **state) {
    (void)state;
    const char *host = build_host(ENDINGS, "-O2");
    Observation seen = assert_only_noise_is_lost(
        (Command){.argv = LIST(host, "write:NOISE\n", "flushed:out ", "fputs:lost", "segfault")});
    assert_text(seen.result.out, "out ");
}

static void crash_writes_an_open_block(void **state) {
    (void)state;
    const char *rules = LONG_HOLD "rules = ({ contains = \"NOISE\"; action = \"drop\"; },"
                                  "{ match = \"^begin\"; block = { until = \"^end\"; };"
                                  "  action = \"drop\"; });";
    const char *const endings[] = {"segfault", "end_by:abort", "end_by:_exit", "exec"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        assert_only_noise_is_lost(
            (Command){.argv = LIST(build_host(ENDINGS, "-O2"), "write:NOISE\n", "write:begin\n",
                                   "flushed:inside\nlast words", endings[i]),
                      .rules = rules});
    }
}

static void fork_leaves_the_line_of_another_thread_to_the_parent(void **state) {
    (void)state;
    const char *host = build_host(HANDOVERS, "-O2");
    Result result = run_with_shim((Command){.argv = LIST(host, "fork_during_other_line:other"),
                                            .rules = DROP_NOISE_ANYWHERE});
    assert_output(result, "child\nother ends\n", "");
}

static void holding_off_loses_nothing_to_sigkill(void **state) {
    (void)state;
    Result result = run_with_shim((Command){.shell = "echo NOISE; printf 'last words'; kill -9 $$",
                                            .rules = "hold_ms = 0;" DROP_NOISE_ANYWHERE});
    assert_killed(result, SIGKILL);
    assert_text(result.out, "last words");
}

static void assert_crash_is_reported(const char *const *steps) {
    const char *const rules[] = {
        LONG_HOLD DROP_NOISE_ANYWHERE,
        LONG_HOLD "rules = ({ match = \"NOISE|c.*d$\"; library = \"*\"; action = \"drop\"; });"};
    // Lazy binding would itself need much of a small stack.
    const char *const *opening =
        LIST(build_host(ENDINGS, "-O2 -Wl,-z,now"), "write:NOISE\n", "handle_crash:end_by:_exit");
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        Command command = {.argv = joined(opening, steps), .rules = rules[i]};
        assert_text(assert_only_noise_is_lost(command).result.err, "crashed here\n");
    }
}

// Unwinding the handler's stack would fault on the frame that crashed.
static void crash_handler_reports_a_wild_jump(void **state) {
    (void)state;
    assert_crash_is_reported(LIST("wild_jump"));
}

static void crash_handler_reports_from_a_small_stack(void **state) {
    (void)state;
    assert_crash_is_reported(LIST("small_signal_stack", "segfault"));
}

// The last thread to end runs the exit handlers, and that may be the shim's timer.
static void exit_handlers_are_filtered_after_the_main_thread_has_ended(void **state) {
    (void)state;
    assert_only_noise_is_lost(
        (Command){.argv = LIST(build_host(ENDINGS, "-O2"), "at_exit:write:NOISE\nkept\n",
                               "write:held ", "write:line\n", "end_by:pthread_exit")});
}

// The signal mostly finds the thread inside the shim.
static void sigterm_at_any_moment_loses_no_flushed_byte(void **state) {
    (void)state;
    for (int delay = 0; delay < 40; delay++) {
        const char *step = formatted("count_until_killed:%d", 500 + 37 * delay);
        Result result = run_with_shim((Command){.argv = LIST(build_host(ENDINGS, "-O2"), step),
                                                .rules = DROP_NOISE_ANYWHERE,
                                                .out = TO_FILE});
        assert_killed(result, SIGTERM);
        size_t written = 0;
        memcpy(&written, read_file("count").data, sizeof written);
        assert_in_range(result.out.size, written, written + 1);
        const char *expected = repeated("abcdefg\n", written / 8 + 2);
        assert_bytes(result.out, ((Bytes){expected, result.out.size}));
    }
}

static void holding_off_lets_any_thread_flush_a_line(void **state) {
    (void)state;
    assert_only_noise_is_lost(
        (Command){.argv = LIST(build_host(ENDINGS, "-O2"), "write:NOISE\n",
                               "in_staying_thread:fputs:last words", "flush", "sigkill"),
                  .rules = "hold_ms = 0;" DROP_NOISE_ANYWHERE});
}

int main(void) {
    struct CMUnitTest rows[COUNT_OF(barriers)];
    for (size_t i = 0; i < COUNT_OF(barriers); i++) {
        rows[i] = row_test(barriers[i].name, last_words_come_out, &barriers[i]);
    }
    const struct CMUnitTest tests[] = {
        E2E_TEST(last_words_survive_an_abort_inside_libc),
        E2E_TEST(crash_writes_only_what_was_flushed),
        E2E_TEST(crash_writes_an_open_block),
        E2E_TEST(fork_leaves_the_line_of_another_thread_to_the_parent),
        E2E_TEST(crash_handler_reports_a_wild_jump),
        E2E_TEST(crash_handler_reports_from_a_small_stack),
        E2E_TEST(exit_handlers_are_filtered_after_the_main_thread_has_ended),
        E2E_TEST(sigterm_at_any_moment_loses_no_flushed_byte),
        E2E_TEST(holding_off_lets_any_thread_flush_a_line),
        E2E_TEST(holding_off_loses_nothing_to_sigkill),
    };
    int failures = cmocka_run_group_tests(rows, NULL, NULL);
    return failures + cmocka_run_group_tests(tests, NULL, NULL);
}

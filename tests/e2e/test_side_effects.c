// The shim's timer, its system calls and its reads of memory do not harm the application.
#include <unistd.h>

#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

// Every run starts with noise, and then with a piece that the timer is waiting on.
static Command playing(const char *const *steps) {
    const char *host = build_host("safety/side_effects.c", "-O1");
    return (Command){
        .argv = joined(LIST(host, "stream:stderr", "write:NOISE\n", "write:Starting... "), steps),
        .rules = DROP_NOISE_ANYWHERE,
        .timeout_seconds = 30};
}

static void timer_has_gone_before_any_change_of_privileges(void **state) {
    (void)state;
    Bytes notes = assert_only_noise_is_lost(playing(LIST("call_about_privileges"))).notes;
    assert_int_equal(count_text(notes, "threads 1\n"), split_lines(notes).count);
}

static void daemon_leaves_root_in_mid_line(void **state) {
    (void)state;
    if (geteuid() != 0) {
        skip_because("only root can leave root");
    }
    Observation seen = assert_only_noise_is_lost(playing(LIST("drop_privileges", "fputs:done\n")));
    assert_output(seen.result, "", "Starting... leaving root now done\n");
}

static void sandbox_that_forbids_threads_is_still_filtered(void **state) {
    (void)state;
    const char *const ways[] = {"forbid_threads:prctl", "forbid_threads:seccomp",
                                "forbid_threads:trap"};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        Observation seen = assert_only_noise_is_lost(
            playing(LIST(ways[i], "fputs:ok\n", "fputs:Inside: ", "fputs:ok\nNOISE\n")));
        assert_output(seen.result, "", "Starting... ok\nInside: ok\n");
    }
}

static void next_program_knows_of_the_sandbox(void **state) {
    (void)state;
    Observation seen =
        assert_only_noise_is_lost(playing(LIST("forbid_threads:prctl", "become:write:next ")));
    assert_output(seen.result, "", "Starting... next line\n");
}

static void sandbox_that_allows_only_writing_switches_the_shim_off(void **state) {
    (void)state;
    Result result = run_with_shim(playing(LIST("allow_only_writing", "fputs:ok\n", "write:NOISE")));
    assert_output(result, "", "Starting... ok\nNOISE");
    result = run_with_shim(playing(LIST("in_strict_mode:ok\nNOISE")));
    assert_output(result, "", "Starting... ok\nNOISE");
}

static void timer_takes_little_address_space_whatever_the_stack_limit(void **state) {
    (void)state;
    Command command = playing(LIST("note_threads", "note_address_space"));
    command.argv = joined(LIST("sh", "-c", "ulimit -s 1000000 && exec \"$@\"", "sh"), command.argv);
    command.rules = LONG_HOLD DROP_NOISE_ANYWHERE;
    Bytes baseline = observe(command).notes;
    command.shim = true;
    Bytes notes = observe(command).notes;
    assert_int_equal(noted_number(notes, "threads"), noted_number(baseline, "threads") + 1);
    assert_in_range(noted_number(notes, "kilobytes") - noted_number(baseline, "kilobytes"), 0,
                    32 * 1024);
}

static void bad_pointers_get_the_kernels_answer(void **state) {
    (void)state;
    const Channel channels[] = {TO_PIPE, TO_FILE};
    for (size_t i = 0; i < COUNT_OF(channels); i++) {
        Command command = playing(LIST("write_bad_pointers"));
        command.err = channels[i];
        assert_has(assert_only_noise_is_lost(command).notes, "write -1, errno 14");
    }
}

static void watchdog_exits_though_the_log_is_full(void **state) {
    (void)state;
    assert_exited(assert_only_noise_is_lost(playing(LIST("exit_with_full_pipe"))).result, 7);
    assert_exited(assert_only_noise_is_lost(playing(LIST("exit_from_alarm_with_full_pipe"))).result,
                  7);
}

static void buffered_line_is_no_cancellation_point(void **state) {
    (void)state;
    assert_has(assert_only_noise_is_lost(playing(LIST("cancel_before_buffered_line"))).notes,
               "stage 3");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(timer_has_gone_before_any_change_of_privileges),
        E2E_TEST(daemon_leaves_root_in_mid_line),
        E2E_TEST(sandbox_that_forbids_threads_is_still_filtered),
        E2E_TEST(next_program_knows_of_the_sandbox),
        E2E_TEST(sandbox_that_allows_only_writing_switches_the_shim_off),
        E2E_TEST(timer_takes_little_address_space_whatever_the_stack_limit),
        E2E_TEST(bad_pointers_get_the_kernels_answer),
        E2E_TEST(watchdog_exits_though_the_log_is_full),
        E2E_TEST(buffered_line_is_no_cancellation_point),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

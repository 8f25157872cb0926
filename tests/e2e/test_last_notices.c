// The notice of repeats that a rule has held back is printed however the process ends.
#include <signal.h>

#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

static Command flooding(const char *const *steps) {
    const char *host = build_host("safety/failing.c", "-O1");
    return (Command){.argv = joined(LIST(host, "stream:stderr", "lines:3000:flood"), steps),
                     .rules = "presets = [\"floods\"];",
                     .shim = true};
}

static void assert_flood_ends_in_its_notice(Result result) {
    assert_text(result.err, formatted("%squiet: floods: 1000 more like: flood 2000\n",
                                      numbered_lines("flood", 2000).data));
}

static void notice_is_printed_when_another_process_sends_a_signal(void **state) {
    (void)state;
    const int signals[] = {SIGTERM, SIGINT, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        Command command = flooding(LIST("stream:stdout", "write:ready\n", "wait"));
        command.interactive = true;
        Process *process = start(command);
        await_out(process, "ready\n");
        kill(pid_of(process), signals[i]);
        await_err(process, "more like"); // Closing stdin before that would end the host too.
        Result result = finish(process);
        assert_killed(result, signals[i]);
        assert_flood_ends_in_its_notice(result);
    }
}

static void notice_is_printed_when_the_process_ends_itself(void **state) {
    (void)state;
    const char *const endings[] = {"exit:0", "_exit:0", formatted("raise:%d", SIGTERM), "abort"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        Command command = flooding(LIST(endings[i]));
        Result result = run(command);
        assert_int_equal(result.status, run_without_shim(command).status);
        assert_flood_ends_in_its_notice(result);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(notice_is_printed_when_another_process_sends_a_signal),
        E2E_TEST(notice_is_printed_when_the_process_ends_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

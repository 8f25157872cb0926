// Text that a call has accepted is not given up while the application's own write would have
// waited.
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

enum {
    // Longer than any time for which the shim waits on its own account.
    STALL_SECONDS = 7,
};

// Worker b prints more than a pipe holds, with no newline. Then comes one of these.
static const char *const endings[] = {
    "exit", "_exit", "exec", "fclose", "join:b", "cancel:b", "on:b:exit", "on:b:in_child:nothing",
};
static const char *const prints[] = {"on:b:long_text:write", "on:b:long_text:flushed"};
static const char *const rule_files[] = {DROP_NOISE_ANYWHERE, LONG_HOLD DROP_NOISE_ANYWHERE};

typedef struct {
    Command command;
    Process *process;
} Run;

// The runs share one stall, so that the test takes its time only once.
static void workers_text_waits_for_a_slow_reader(void **state) {
    (void)state;
    const char *host = build_host("safety/waiting.c", "-O2");
    Run runs[COUNT_OF(endings) * COUNT_OF(prints) * COUNT_OF(rule_files)];
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        size_t rules = i % COUNT_OF(rule_files);
        size_t print = i / COUNT_OF(rule_files) % COUNT_OF(prints);
        size_t ending = i / COUNT_OF(rule_files) / COUNT_OF(prints);
        const char *path = write_file(formatted("%zu.conf", i), rule_files[rules]);
        Command command = {
            .argv = joined(LIST(host, "write:NOISE\n"), LIST(prints[print], endings[ending])),
            .env = LIST(formatted("QUIET_CONFIG=%s", path)),
            .shim = true};
        runs[i] = (Run){{.argv = command.argv}, start(command)};
    }
    sleep(STALL_SECONDS);

    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        Observation expected = observe(runs[i].command);
        assert_exited(expected.result, 0);
        expected.result.out = lines_without(expected.result.out, "NOISE");
        Observation actual = {finish(runs[i].process), bytes_of("")};
        assert_same_observation(runs[i].command, actual, expected);
    }
}

// A word whose write was interrupted may be there or not.
static void assert_accepted_words_arrive(Result result, size_t max_arrivals) {
    assert_exited(result, 0);
    Bytes accepted = read_file("accepted");
    size_t *arrivals = test_memory(accepted.size * sizeof *arrivals);
    for (size_t i = 0; i < result.out.size; i++) {
        if (result.out.data[i] == '<') {
            size_t word = strtoul(&result.out.data[i + 1], NULL, 10);
            assert_in_range(word, 0, accepted.size - 1);
            arrivals[word]++;
        }
    }
    for (size_t word = 0; word < accepted.size; word++) {
        if (arrivals[word] > max_arrivals || (arrivals[word] == 0 && accepted.data[word] == 'y')) {
            fail_test("word %zu arrived %zu times", word, arrivals[word]);
        }
    }
}

static void jump_out_of_a_signal_handler_loses_no_accepted_text(void **state) {
    (void)state;
    // A line can come twice if the jump strikes just as a full pipe takes it.
    const struct {
        Channel channel;
        const char *pipe_bytes;
        size_t max_arrivals;
    } cases[] = {{TO_FILE, "0", 1}, {TO_PIPE, "1048576", 1}, {TO_PIPE, "65536", SIZE_MAX}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Command command = {.argv = LIST(build_host("safety/jumping.c", "-O2"), cases[i].pipe_bytes),
                           .rules = DROP_NOISE_ANYWHERE,
                           .out = cases[i].channel};
        assert_accepted_words_arrive(run_without_shim(command), 1);
        Result result = run_with_shim(command);
        assert_accepted_words_arrive(result, cases[i].max_arrivals);
        assert_lacks(result.out, "NOISE");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(workers_text_waits_for_a_slow_reader),
        E2E_TEST(jump_out_of_a_signal_handler_loses_no_accepted_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// Any sequence of output calls gives the same bytes and results as without the shim. The library
// here is the one that asserts its invariants. test_random_threads.c adds threads that race.
#include <stdio.h>

#include "tests/e2e/seeds.h"
#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

enum {
    DEFAULT_SEEDS = 45,
};

// A terminal's stdio buffer, the smallest, has 1,024 bytes. The shim cuts a full buffer at a line
// end on purpose, which changes how two streams interleave in one file.
#define BELOW_ONE_BUFFER "400"
#define MANY_BUFFERS "30000"

// An open block leaves its FILE's buffer early, so nothing may be meant to overtake it.
#define KEEP_BLOCKS                                                                                \
    "rules = ({ contains = \"NOISE\"; action = \"drop\"; },"                                       \
    "{ match = \"^word\"; block = { lines = 3; having = \"NEVER\"; }; action = \"drop\"; },"       \
    "{ match = \"a\"; block = { while = \"^[a0]\"; }; action = \"keep\"; });"

typedef struct {
    const char *name;
    const char *rules;
    const char *size;
    const char *past_buffers;
    bool merged;
} Setting;

static const Setting settings[] = {
    {"anchored_short", DROP_NOISE_AT_START, BELOW_ONE_BUFFER, "mix", false},
    {"anchored_long", DROP_NOISE_AT_START, MANY_BUFFERS, "flush", false},
    {"anchored_merged", DROP_NOISE_AT_START, BELOW_ONE_BUFFER, "mix", true},
    {"unanchored_short", DROP_NOISE_ANYWHERE, BELOW_ONE_BUFFER, "mix", false},
    {"unanchored_long", DROP_NOISE_ANYWHERE, MANY_BUFFERS, "flush", false},
    {"unanchored_merged", DROP_NOISE_ANYWHERE, BELOW_ONE_BUFFER, "mix", true},
    {"every_stdout", "scope = \"all\";" DROP_NOISE_ANYWHERE, BELOW_ONE_BUFFER, "mix", false},
    {"blocks", KEEP_BLOCKS, MANY_BUFFERS, "flush", false},
    {"eager_timer_long", "hold_ms = 1;" DROP_NOISE_ANYWHERE, MANY_BUFFERS, "flush", false},
    {"holding_off_merged", "hold_ms = 0;" DROP_NOISE_ANYWHERE, BELOW_ONE_BUFFER, "mix", true},
};

// A line that is dropped would move every later position, so the proof that the shim is at work is
// a run of its own.
static void assert_shim_is_at_work(Command command) {
    command.argv = LIST("echo", "NOISE");
    assert_output(run(command), "", "");
}

static Command script_command(const Setting *setting, size_t seed) {
    const Channel channels[] = {TO_PIPE, TO_FILE, TO_TERMINAL};
    Channel channel = channels[seed % COUNT_OF(channels)];
    const char *host = build_host("safety/random_calls.c", "-O2");
    return (Command){.argv = joined(LIST(host), LIST(formatted("%zu", seed), setting->size,
                                                     setting->past_buffers)),
                     .rules = setting->rules,
                     .out = channel,
                     .err = channel,
                     .merged = setting->merged};
}

// The seed that is being checked. It is still set at the end of a test that has failed.
static bool is_checking_seed;
static size_t current_seed;

static int report_failed_script(void **state) {
    if (is_checking_seed) {
        is_checking_seed = false;
        Command command = script_command(*state, current_seed);
        command.env = LIST("TRACE=1");
        fprintf(stderr, "SEEDS=%zu-%zu repeats this script:\n%s", current_seed, current_seed,
                observe(command).notes.data);
    }
    return end_test(state);
}

static void gives_the_same_bytes(void **state) {
    const Setting *setting = *state;
    const char *const *preload = LIST("LD_PRELOAD=" CHECKED_LIBQUIET);
    assert_shim_is_at_work((Command){.rules = setting->rules, .env = preload});
    Seeds seeds = wanted_seeds(DEFAULT_SEEDS);
    for (current_seed = seeds.first; current_seed < seeds.end; current_seed++) {
        Command command = script_command(setting, current_seed);
        Observation baseline = observe(command);
        assert_exited(baseline.result, 0);
        command.env = preload;
        is_checking_seed = true;
        assert_same_observation(command, observe(command), baseline);
        is_checking_seed = false;
        free_harness_resources();
    }
}

int main(void) {
    struct CMUnitTest tests[COUNT_OF(settings)];
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        tests[i] = row_test(settings[i].name, gives_the_same_bytes, &settings[i]);
        tests[i].teardown_func = report_failed_script;
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// Any sequence of output calls gives the same bytes and results as without the shim. The library
// here is the one that asserts its invariants.
#include <stdlib.h>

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

// Set SEEDS for a longer search.
static void gives_the_same_bytes(void **state) {
    const Setting *setting = *state;
    const char *host = build_host("safety/random_calls.c", "-O2");
    const Channel channels[] = {TO_PIPE, TO_FILE, TO_TERMINAL};
    const char *wanted = getenv("SEEDS");
    size_t seeds = wanted != NULL ? strtoul(wanted, NULL, 10) : DEFAULT_SEEDS;
    const char *const *preload = LIST("LD_PRELOAD=" CHECKED_LIBQUIET);
    assert_shim_is_at_work((Command){.rules = setting->rules, .env = preload});
    for (size_t seed = 0; seed < seeds; seed++) {
        Channel channel = channels[seed % COUNT_OF(channels)];
        Command command = {
            .argv = LIST(host, formatted("%zu", seed), setting->size, setting->past_buffers),
            .rules = setting->rules,
            .out = channel,
            .err = channel,
            .merged = setting->merged};
        Observation baseline = observe(command);
        assert_exited(baseline.result, 0);
        command.env = preload;
        assert_same_observation(command, observe(command), baseline);
    }
}

int main(void) {
    struct CMUnitTest tests[COUNT_OF(settings)];
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        tests[i] = row_test(settings[i].name, gives_the_same_bytes, &settings[i]);
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// Output that is hard to filter passes whole, in bounded memory.
#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

enum {
    MAX_KILOBYTES = 48 * 1024,
};

typedef struct {
    const char *name;
    const char *scenario;
    const char *keys; // Of a dropping rule.
    bool gives_up;
} BadInput;

static const BadInput inputs[] = {
    {"line_of_200_megabytes", "endless_line", "contains = \"DROPPED\";", false},
    {"block_that_never_ends", "endless_block", "match = \"^begin\"; block = { until = \"^end\"; };",
     false},
    {"nested_blocks_whose_condition_fails", "nested_blocks",
     "match = \"^begin\"; block = { open = \"^begin\"; until = \"^end\"; having = \"absent\"; };",
     false},
    {"no_memory", "no_memory", "match = \"^begin\"; block = { until = \"^end\"; };", false},
    {"exponential_regex", "runs_of_a", "match = \"^(a+)+$\";", true},
    {"quadratic_regex", "runs_of_x", "match = \".*x.*y\";", true},
};

// The output goes to cksum, because a child's peak counts the memory of the test that forked it.
static void passes_whole(void **state) {
    const BadInput *input = *state;
    const char *host = build_host("safety/bad_input.c", "-O2");
    const char *rules = formatted(LONG_HOLD "rules = ({ name = \"hard\"; %s action = \"drop\"; },"
                                            "{ match = \"^NOISE\"; action = \"drop\"; });",
                                  input->keys);
    const char *const ways[] = {"write", "printf"};
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        const char *pipeline = formatted("'%s' %s %s | cksum", host, input->scenario, ways[way]);
        Result baseline = run((Command){.shell = pipeline});
        Result result = run((Command){
            .shell = formatted("WITH_NOISE=1 LD_PRELOAD=$LIBQUIET %s", pipeline), .rules = rules});
        assert_exited(result, 0);
        assert_text(baseline.err, "");
        assert_bytes(result.out, baseline.out);
        assert_in_range(result.peak_kilobytes, 1, MAX_KILOBYTES);
        assert_matches(result.err, input->gives_up ? "^quiet: [^\n]*hard[^\n]*\n$" : "^$");
    }
}

int main(void) {
    struct CMUnitTest tests[COUNT_OF(inputs)];
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        tests[i] = row_test(inputs[i].name, passes_whole, &inputs[i]);
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}

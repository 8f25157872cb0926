// Walking the stack is costly, so the engine asks who printed only when the answer matters.
#include "recorder.h"
#include "unit.h"

static size_t questions;

static const struct caller *count_question(void *context) {
    (void)context;
    static const char *const OBJECTS[] = {"app", "libmodel.so"};
    static const struct caller BEHIND_A_CALLBACK = {
        .objects = OBJECTS, .count = 1, .count_with_outer = 2, .starts_in_program = true};
    questions++;
    return &BEHIND_A_CALLBACK;
}

static void via_asks_only_for_lines_that_the_rule_could_take(void **state) {
    (void)state;
    struct ruleset *rules =
        rules_from_text("rules = ({ contains = \"error\"; action = \"keep\"; },"
                        "{ via = \"libmodel*\"; stream = \"stderr\"; action = \"drop\"; },"
                        "{ via = \"libmodel*\"; program = \"other\"; action = \"drop\"; },"
                        "{ via = \"libother*\"; match = \"^load\"; action = \"drop\"; },"
                        "{ via = \"libmodel*\"; match = \"^load\"; action = \"drop\"; });");
    struct recorder recorder;
    recorder_start(&recorder, rules);
    struct engine_callbacks callbacks = *recorder.engine.callbacks;
    callbacks.caller = count_question;
    recorder.engine.callbacks = &callbacks;

    recorder_feed(&recorder, text_of("ready\nload error\n"));
    assert_int_equal(questions, 0);
    recorder_feed(&recorder, text_of("load layer 1\n"));
    assert_int_equal(questions, 1);
    assert_string_equal(buffer_string(&recorder.stream), "ready\nload error\n");
    recorder_free(&recorder);
    ruleset_free(rules);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(via_asks_only_for_lines_that_the_rule_could_take),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

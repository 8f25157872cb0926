// Several rulesets that apply together.
#include "engine/layers.h"
#include "recorder.h"
#include "unit.h"

#define FIRST_ONLY "rules = ({ match = \"^a\"; action = \"keep\"; first = 1; by = \"shape\"; });"
#define DROP_ALL "rules = ({ action = \"drop\"; });"

// Prints the input under these two layers, and leaves the outcome in the recorder.
static void print_under(struct recorder *recorder, struct ruleset *top, struct ruleset *base,
                        const char *input) {
    recorder->engine.rules = layers_stack((struct ruleset *[]){top, base}, 2);
    recorder_feed(recorder, text_of(input));
    engine_finish(&recorder->engine);
    engine_send_retired_notices(&recorder->engine);
    ruleset_free(recorder->engine.rules);
}

static void assert_layered(const char *top_text, const char *base_text, const char *input,
                           const char *expected) {
    struct ruleset *top = rules_from_text(top_text);
    struct ruleset *base = rules_from_text(base_text);
    struct recorder recorder;
    recorder_start(&recorder, NULL);
    print_under(&recorder, top, base, input);
    assert_holds(&recorder.stream, expected);
    recorder_free(&recorder);
    ruleset_free(top);
    ruleset_free(base);
}

static void the_first_layer_with_a_rule_for_the_line_decides(void **state) {
    (void)state;
    assert_layered("rules = ({ contains = \"a\"; action = \"keep\"; });", DROP_ALL, "a\nb\n",
                   "a\n");
    assert_layered("", "", "a\n", "a\n");
}

static void a_failed_block_leaves_its_lines_to_lower_layers(void **state) {
    (void)state;
    assert_layered("rules = ({ match = \"^a\"; block = { until = \"^z\"; }; action = \"keep\"; });",
                   "rules = ({ match = \"^[ab]\"; action = \"drop\"; });", "a\nb\nz\na\nb\nc\n",
                   "a\nb\nz\nc\n");
}

static void after_goes_by_the_rules_of_its_own_layer(void **state) {
    (void)state;
    assert_layered("rules = ({ name = \"x\"; match = \"^top\"; action = \"drop\"; });",
                   "rules = ({ name = \"x\"; match = \"^base\"; action = \"drop\"; },"
                   "         { after = \"x\"; action = \"drop\"; });",
                   "top\n1\nbase\n2\n3\n", "1\n3\n");
}

static void counts_outlast_a_stack_until_their_layer_is_retired(void **state) {
    (void)state;
    struct ruleset *top = rules_from_text("rules = ({ match = \"^b\"; action = \"drop\"; });");
    struct ruleset *base = rules_from_text(FIRST_ONLY);
    struct recorder recorder;
    recorder_start(&recorder, NULL);
    print_under(&recorder, top, base, "a1\na2\n");
    print_under(&recorder, top, base, "a3\n");
    assert_holds(&recorder.stream, "a1\n");
    assert_holds(&recorder.routed, "");
    base->is_retired = true;
    print_under(&recorder, top, base, "");
    assert_mentions(&recorder.routed, "2 more like: a2\n");
    recorder_free(&recorder);
    ruleset_free(top);
    ruleset_free(base);
}

static void a_threads_layer_follows_its_text_and_no_others(void **state) {
    (void)state;
    struct ruleset *top = rules_from_text(DROP_ALL);
    struct ruleset *base = rules_from_text("");
    struct recorder owner;
    struct recorder other;
    recorder_start(&owner, NULL);
    recorder_start(&other, NULL);
    top->thread = workspace_thread(&owner.workspace);
    print_under(&other, top, base, "other\n");
    workspace_copy_values(&other.workspace, &owner.workspace);
    print_under(&other, top, base, "on the owner's behalf\n");
    print_under(&owner, top, base, "owner\n");
    workspace_recycle(&owner.workspace);
    print_under(&owner, top, base, "the next thread\n");
    assert_holds(&other.stream, "other\n");
    assert_holds(&owner.stream, "the next thread\n");
    recorder_free(&owner);
    recorder_free(&other);
    ruleset_free(top);
    ruleset_free(base);
}

static bool collect_errors(void *context, const struct engine *engine,
                           const struct record *record) {
    (void)engine;
    return record->subject->own_level == LEVEL_ERROR && buffer_append(context, record->bytes);
}

static void what_a_collector_declines_goes_to_the_layer_below(void **state) {
    (void)state;
    struct ruleset *top = rules_from_text(DROP_ALL);
    struct ruleset *base = rules_from_text("rules = ({ match = \"^b\"; action = \"drop\"; });");
    struct buffer collected = {0};
    ruleset_set_collector(top, collect_errors, &collected);
    struct recorder recorder;
    recorder_start(&recorder, NULL);
    print_under(&recorder, top, base, "ERROR: a\nb\nc\n");
    assert_holds(&collected, "ERROR: a\n");
    assert_holds(&recorder.stream, "c\n");
    buffer_free(&collected);
    recorder_free(&recorder);
    ruleset_free(top);
    ruleset_free(base);
}

static void a_stack_has_all_needs_and_the_first_of_each_setting(void **state) {
    (void)state;
    struct ruleset *top = rules_from_text("hold_ms = 7;" FIRST_ONLY);
    struct ruleset *base = rules_from_text("hold_ms = 9; scope = \"all\"; mute = \"via:lib*\";");
    struct ruleset *stack = layers_stack((struct ruleset *[]){top, base}, 2);
    assert_int_equal(stack->hold_ms, 7);
    assert_true(stack->scope_all && stack->whole_lines);
    assert_true(stack->needs_whole_stack && stack->has_replay && stack->acts_twice);
    assert_false(base->acts_twice);
    ruleset_free(stack);
    ruleset_free(top);
    ruleset_free(base);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_layer_with_a_rule_for_the_line_decides),
        cmocka_unit_test(a_failed_block_leaves_its_lines_to_lower_layers),
        cmocka_unit_test(after_goes_by_the_rules_of_its_own_layer),
        cmocka_unit_test(counts_outlast_a_stack_until_their_layer_is_retired),
        cmocka_unit_test(a_threads_layer_follows_its_text_and_no_others),
        cmocka_unit_test(what_a_collector_declines_goes_to_the_layer_below),
        cmocka_unit_test(a_stack_has_all_needs_and_the_first_of_each_setting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

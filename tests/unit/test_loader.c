// What correct rule files mean. Wrong ones are in test_errors.c.
#include "loader/builtin.h"
#include "recorder.h"
#include "scratch_folder.h"
#include "unit.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static struct ruleset *rules_from_files(const char *list) {
    return rules_from_request((struct load_request){.config = list});
}

static void harmless_variations_give_the_same_rule(void **state) {
    (void)state;
    static const char *const FILES[] = {
        "\xEF\xBB\xBFrules = ( { match = \"a\"; action = \"drop\"; } );\n",
        "# note\r\nrules = (\r\n{ match = \"a\";\r\naction = \"drop\"; }\r\n);\r\n",
        "rules = ( { match = \"a\"; action = \"drop\"; } );",
        "rules = ( { match = \"a\"; action = \"drop\"; } ); # no final newline",
        "rules = ( { match = \"a\"; action = \"drop\"; }, );",
        "rules = ( { match = \"a\"; action = \"drop\"; }, /* , */ // the last\n);",
        "rules = ( { match = \"a\"; action = \"DROP\"; } );",
        "rules: ( { match: \"a\", action: \"drop\" } )",
        "rules\xC2\xA0= ( { match = \"a\"; action = \"drop\"; } );",
        "# it's \xE2\x80\x9Cquoted\" @include (\nrules = ({ match = \"a\"; action = \"drop\"; });",
    };
    for (size_t i = 0; i < sizeof FILES / sizeof *FILES; i++) {
        struct ruleset *rules = rules_from_text(FILES[i]);
        assert_int_equal(rules->count, 1);
        assert_string_equal(regex_pattern(rules->rules[0].pattern), "a");
        assert_int_equal(rules->rules[0].action, ACTION_DROP);
        ruleset_free(rules);
    }
}

static void an_empty_file_gives_no_rules_and_the_defaults(void **state) {
    (void)state;
    scratch_folder_write("empty.conf", "");
    struct ruleset *rules = rules_from_files("empty.conf");
    assert_int_equal(rules->count, 0);
    assert_int_equal(rules->max_level, LEVEL_INFO);
    assert_int_equal(rules->hold_ms, 50);
    assert_false(rules->scope_all);
    assert_null(rules->dropped);
    assert_null(rules->summary);
    ruleset_free(rules);
}

static void fixed_words_may_be_in_upper_case(void **state) {
    (void)state;
    struct ruleset *rules =
        rules_from_text("max_level = \"TRACE\"; scope = \"All\"; presets = [ \"ALSA\" ];"
                        "rules = ( { action = \"Route\"; to = \"FILE:/Log\"; stream = \"STDERR\";"
                        "            level = \"WARN\"; format = \"JSON\"; } );");
    const struct rule *rule = &rules->rules[0];
    assert_int_equal(rules->max_level, LEVEL_TRACE);
    assert_true(rules->scope_all);
    assert_true(rules->count > 1);
    assert_int_equal(rule->action, ACTION_ROUTE);
    assert_int_equal(rule->to->kind, TO_FILE);
    assert_string_equal(rule->to->path, "/Log");
    assert_false(rule->on_stream[STREAM_STDOUT]);
    assert_int_equal(rule->level, LEVEL_WARN);
    assert_true(rule->needs_caller); // as JSON names the library
    ruleset_free(rules);
}

static void only_six_escapes_are_decoded(void **state) {
    (void)state;
    static const struct {
        const char *typed;
        const char *meant;
    } STRINGS[] = {
        {"\\d", "\\d"},
        {"\\\\d", "\\d"},
        {"\\\\\\\\", "\\\\"},
        {"\\ba\\a\\v", "\\ba\\a\\v"},
        {"\\x7c\\x5c", "\\x7c\\x5c"},
        {"\\\"a\\\"", "\"a\""},
        {"\\t\\n\\r\\f", "\t\n\r\f"},
        {"# // /[*] , ] @include", "# // /[*] , ] @include"},
        {"a\" \"b", "ab"},
    };
    for (size_t i = 0; i < sizeof STRINGS / sizeof *STRINGS; i++) {
        struct buffer file = {0};
        buffer_printf(&file, "rules = ({ match = \"%s\"; action = \"drop\"; });", STRINGS[i].typed);
        struct ruleset *rules = rules_from_text(buffer_string(&file));
        assert_string_equal(regex_pattern(rules->rules[0].pattern), STRINGS[i].meant);
        ruleset_free(rules);
        buffer_free(&file);
    }
}

static void a_regex_may_mean_blank_lines_or_whole_lines(void **state) {
    (void)state;
    struct ruleset *rules = rules_from_text("rules = ( { match = \"^$\"; action = \"drop\"; },"
                                            "{ match = \"^\\s*$\"; action = \"drop\"; },"
                                            "{ match = \".*\"; action = \"drop\"; },"
                                            "{ match = \"noise|\"; action = \"keep\"; } );");
    assert_int_equal(rules->count, 4);
    ruleset_free(rules);
}

static void a_rule_is_named_after_its_file_and_first_line(void **state) {
    (void)state;
    assert_int_equal(mkdir("named", 0700), 0);
    scratch_folder_write("named/a.conf", "\xEF\xBB\xBF/* one\r\n"
                                         "two */ rules = (\r\n"
                                         "  { action = \"keep\"; },\r\n"
                                         "  # four\r\n"
                                         "  {\r\n"
                                         "    action = \"keep\"; },\r\n"
                                         "  { name = \"own\"; action = \"keep\"; }\r\n"
                                         ");\r\n");
    struct ruleset *rules = rules_from_files("named/a.conf");
    assert_string_equal(rules->rules[0].tally->name, "a.conf:3");
    assert_string_equal(rules->rules[1].tally->name, "a.conf:5");
    assert_string_equal(rules->rules[2].tally->name, "own");
    assert_string_equal(rules->rules[2].file, "named/a.conf");
    assert_int_equal(rules->rules[2].line, 7);
    ruleset_free(rules);
}

static void assert_sources_in_order(const struct ruleset *rules, const char *expected) {
    struct buffer sources = {0};
    for (size_t i = 0; i < rules->count; i++) {
        if (i == 0 || strcmp(rules->rules[i].file, rules->rules[i - 1].file) != 0) {
            buffer_printf(&sources, "%s;", rules->rules[i].file);
        }
    }
    assert_holds(&sources, expected);
    buffer_free(&sources);
}

static void the_variable_comes_first_then_files_then_each_preset_once(void **state) {
    (void)state;
    scratch_folder_write("one.conf", "presets = [ \"libpng\", \"alsa\" ];"
                                     "rules = ( { action = \"keep\"; } );");
    scratch_folder_write("two.conf", "presets = [ \"glib\", \"libpng\" ];"
                                     "rules = ( { action = \"keep\"; } );");
    struct ruleset *rules = rules_from_request(
        (struct load_request){.config = "one.conf::two.conf:@hdf5", .drop = "noise"});
    assert_sources_in_order(rules, "QUIET_DROP;one.conf;two.conf;libpng;alsa;glib;hdf5;");
    assert_string_equal(rules->rules[0].tally->name, "QUIET_DROP");
    ruleset_free(rules);
}

static void the_default_rules_apply_only_when_no_others_are_given(void **state) {
    (void)state;
    struct ruleset *rules = rules_from_request((struct load_request){.drop = "noise"});
    assert_sources_in_order(rules, "QUIET_DROP;");
    ruleset_free(rules);
    if (access(SYSTEM_RULE_FILE, F_OK) == 0) {
        skip();
    }
    rules = rules_from_request((struct load_request){0});
    assert_true(rules->count > 0);
    assert_string_equal(rules->rules[0].tally->name, "migraphx-skipped");
    ruleset_free(rules);
}

static void the_first_file_to_give_a_setting_wins(void **state) {
    (void)state;
    scratch_folder_write("one.conf", "max_level = \"info\"; hold_ms = 0; dropped = \"stderr\";");
    scratch_folder_write("two.conf", "max_level = \"trace\"; hold_ms = 9; dropped = \"syslog\";"
                                     "scope = \"all\"; summary = \"journal\";");
    struct ruleset *rules = rules_from_files("one.conf:two.conf");
    assert_int_equal(rules->max_level, LEVEL_INFO);
    assert_int_equal(rules->hold_ms, 0);
    assert_int_equal(rules->dropped->kind, TO_STDERR);
    assert_true(rules->scope_all);
    assert_int_equal(rules->summary->kind, TO_JOURNAL);
    ruleset_free(rules);
}

static void a_relative_path_starts_at_the_rule_files_folder(void **state) {
    (void)state;
    assert_int_equal(mkdir("inner", 0700), 0);
    scratch_folder_write("inner/a.conf", "dropped = \"file:a.log\"; summary = \"file:/b.log\";");
    struct ruleset *rules = rules_from_files("inner/a.conf");
    char *here = getcwd(NULL, 0);
    struct buffer folder = {0};
    buffer_printf(&folder, "%s/inner/", here);
    assert_holds(&folder, rules->dropped->folder);
    assert_string_equal(rules->dropped->path, "a.log");
    assert_string_equal(rules->summary->folder, "");
    buffer_free(&folder);
    free(here);
    ruleset_free(rules);
}

static void every_preset_loads_without_changing_a_setting(void **state) {
    (void)state;
    assert_true(builtin_preset_count > 0);
    for (size_t i = 0; i < builtin_preset_count; i++) {
        struct buffer entry = {0};
        buffer_printf(&entry, "%c%s", PRESET_MARK, builtin_presets[i].name);
        struct ruleset *rules = rules_from_files(buffer_string(&entry));
        assert_true(rules->count > 0);
        assert_int_equal(rules->max_level, LEVEL_INFO);
        assert_null(rules->dropped);
        ruleset_free(rules);
        buffer_free(&entry);
    }
}

static void examples_are_loaded_only_on_request(void **state) {
    (void)state;
    struct load_request request = {
        .text = text_of("rules = ( { action = \"keep\"; examples = [ \"a\", \"b\", ];"
                        "counterexamples = [ \"c\" ]; } );"),
    };
    struct ruleset *rules = rules_from_request(request);
    assert_int_equal(rules->rules[0].examples.count, 0);
    ruleset_free(rules);

    request.with_examples = true;
    rules = rules_from_request(request);
    assert_int_equal(rules->rules[0].examples.count, 2);
    assert_string_equal(rules->rules[0].examples.items[1], "b");
    assert_string_equal(rules->rules[0].counterexamples.items[0], "c");
    ruleset_free(rules);
}

static void an_empty_variable_counts_as_unset(void **state) {
    (void)state;
    setenv("QUIET_CONFIG", "", 1);
    setenv("QUIET_DROP", "noise", 1);
    const struct load_request request = load_request_from_environment();
    assert_null(request.config);
    assert_string_equal(request.drop, "noise");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(harmless_variations_give_the_same_rule),
        cmocka_unit_test(an_empty_file_gives_no_rules_and_the_defaults),
        cmocka_unit_test(fixed_words_may_be_in_upper_case),
        cmocka_unit_test(only_six_escapes_are_decoded),
        cmocka_unit_test(a_regex_may_mean_blank_lines_or_whole_lines),
        cmocka_unit_test(a_rule_is_named_after_its_file_and_first_line),
        cmocka_unit_test(the_variable_comes_first_then_files_then_each_preset_once),
        cmocka_unit_test(the_default_rules_apply_only_when_no_others_are_given),
        cmocka_unit_test(the_first_file_to_give_a_setting_wins),
        cmocka_unit_test(a_relative_path_starts_at_the_rule_files_folder),
        cmocka_unit_test(every_preset_loads_without_changing_a_setting),
        cmocka_unit_test(examples_are_loaded_only_on_request),
        cmocka_unit_test(an_empty_variable_counts_as_unset),
    };
    return cmocka_run_group_tests(tests, scratch_folder_enter, scratch_folder_leave);
}

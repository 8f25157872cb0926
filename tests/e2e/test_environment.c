// The variables that choose the rules, and what happens when the rules have an error.
#include <errno.h>
#include <sys/stat.h>

#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

#define SKIPPED "Skipped 4 configs for gpu::mlir_op\n"
#define FRUIT "apple\nbanana\ncherry\n"

#define DROP_APPLE "rules = ({ name = \"apple\"; match = \"^apple\"; action = \"drop\"; });"
#define DROP_BANANA "rules = ({ match = \"^banana\"; action = \"drop\"; });"

#define FRUIT_BY_LEVEL                                                                             \
    "rules = ({ match = \"^apple\"; action = \"keep\"; level = \"error\"; },"                      \
    "         { match = \"^banana\"; action = \"keep\"; level = \"info\"; },"                      \
    "         { match = \"^cherry\"; action = \"keep\"; level = \"debug\"; });"

static Result print(const char *text, const char *rules, const char *const *env) {
    return run_with_shim((Command){.argv = LIST("printf", "%s", text), .rules = rules, .env = env});
}

// A rule file that is installed on this machine would take the place of the built-in one.
static void need_the_builtin_default(void) {
    if (file_exists("/etc/quiet/quiet.conf")) {
        skip();
    }
}

static void builtin_default_drops_only_the_migraphx_line(void **state) {
    (void)state;
    need_the_builtin_default();
    const char *logged = "2026-03-02 10:15:42.123456 [INFO] [compile_ops.cpp:480] " SKIPPED;
    const char *others = "Skipped lunch\nlibpng warning: iCCP: too short\n";
    assert_output(print(formatted(SKIPPED "%s%s", logged, others), NULL, NULL), others, "");
}

static void empty_variables_count_as_unset(void **state) {
    (void)state;
    need_the_builtin_default();
    const char *const *empty =
        LIST("QUIET_CONFIG=", "QUIET_DROP=", "QUIET_LEVEL=", "QUIET_SHOW=", "QUIET_OFF=");
    assert_output(print(SKIPPED FRUIT, NULL, empty), FRUIT, "");
}

static void own_rules_replace_the_default(void **state) {
    (void)state;
    assert_output(print(SKIPPED FRUIT, DROP_APPLE, NULL), SKIPPED "banana\ncherry\n", "");
    assert_output(print(SKIPPED FRUIT, NULL, LIST("QUIET_DROP=^b|rr")), SKIPPED "apple\n", "");
    assert_output(print(SKIPPED FRUIT, "", NULL), SKIPPED FRUIT, "");
}

static void drop_variable_comes_before_all_rules(void **state) {
    (void)state;
    Result result = print(FRUIT, "summary = \"stderr\";" FRUIT_BY_LEVEL, LIST("QUIET_DROP=apple"));
    assert_exited(result, 0);
    assert_text(result.out, "banana\n");
    assert_matches(result.err, "^quiet: QUIET_DROP: 1 matched, 1 dropped\n");
}

static void level_variable_overrides_max_level(void **state) {
    (void)state;
    const char *warnings_only = "max_level = \"warn\";" FRUIT_BY_LEVEL;
    assert_output(print(FRUIT, FRUIT_BY_LEVEL, NULL), "apple\nbanana\n", "");
    assert_output(print(FRUIT, warnings_only, NULL), "apple\n", "");
    assert_output(print(FRUIT, warnings_only, LIST("QUIET_LEVEL=")), "apple\n", "");
    assert_output(print(FRUIT, warnings_only, LIST("QUIET_LEVEL=DEBUG")), FRUIT, "");
    assert_output(print(FRUIT "date\n", warnings_only, LIST("QUIET_LEVEL=none")), "date\n", "");
}

static void show_variable_passes_lines_unchanged_and_still_counts_them(void **state) {
    (void)state;
    const char *rules = "summary = \"stderr\";"
                        "rules = ({ name = \"red-apple\"; match = \"^apple\"; action = \"drop\"; },"
                        "         { name = \"yellow\"; match = \"^banana\"; action = \"keep\"; "
                        "format = \"<{rule}>\"; },"
                        "         { name = \"red-cherry\"; match = \"^cherry\"; action = "
                        "\"route\"; to = \"file:routed\"; });";
    Result dry_run = print(FRUIT, rules, LIST("QUIET_SHOW=*"));
    assert_text(dry_run.out, FRUIT);
    assert_int_equal(count_text(dry_run.err, ": 1 matched, "), 3);
    assert_text(print(FRUIT, rules, LIST("QUIET_SHOW=red-*")).out, "apple\n<yellow>\ncherry\n");
    assert_false(file_exists("routed"));

    assert_text(print(FRUIT, rules, LIST("QUIET_SHOW=yellow,*-apple")).out, "apple\nbanana\n");
    assert_text(read_file("routed"), "cherry\n");
}

static void off_variable_stops_everything(void **state) {
    (void)state;
    const char *rules = "summary = \"stderr\";" DROP_APPLE;
    assert_output(print(FRUIT, rules, LIST("QUIET_OFF=1", "QUIET_DROP=banana")), FRUIT, "");
    assert_output(print(FRUIT, "an error", LIST("QUIET_OFF=1")), FRUIT, "");
    assert_text(print(FRUIT, rules, LIST("QUIET_OFF=0")).out, "banana\ncherry\n");

    // Not even the environment changes, but for the preload itself.
    Command command = {.argv = LIST("env"), .rules = rules, .env = LIST("QUIET_OFF=1")};
    assert_bytes(lines_without(run_with_shim(command).out, "LD_PRELOAD="),
                 run_without_shim(command).out);
}

static void rules_of_several_files_accumulate_in_order(void **state) {
    (void)state;
    write_file("drop.conf", DROP_APPLE);
    write_file("keep.conf", "rules = ({ match = \"^apple\"; action = \"keep\"; },"
                            "         { match = \"^banana\"; action = \"drop\"; });");
    assert_output(print(FRUIT, NULL, LIST("QUIET_CONFIG=drop.conf:keep.conf")), "cherry\n", "");
    assert_output(print(FRUIT, NULL, LIST("QUIET_CONFIG=keep.conf:drop.conf")), "apple\ncherry\n",
                  "");
}

static void presets_accumulate_and_follow_the_rules_of_every_file(void **state) {
    (void)state;
    write_file("first.conf", "presets = [ \"migraphx\" ];");
    write_file("second.conf", "presets = [ \"libpng\" ];"
                              "rules = ({ contains = \"Skipped 4\"; action = \"keep\"; });");
    const char *text = SKIPPED "Skipped 5 configs for gpu::op\nlibpng warning: iCCP: too short\n";
    assert_output(print(text, NULL, LIST("QUIET_CONFIG=first.conf:second.conf")), SKIPPED, "");
}

static void first_file_wins_for_other_settings(void **state) {
    (void)state;
    write_file("errors.conf", "max_level = \"error\";");
    write_file("all.conf", "max_level = \"trace\";" FRUIT_BY_LEVEL);
    assert_output(print(FRUIT, NULL, LIST("QUIET_CONFIG=errors.conf:all.conf")), "apple\n", "");
    assert_output(print(FRUIT, NULL, LIST("QUIET_CONFIG=all.conf:errors.conf")), FRUIT, "");
}

static void relative_paths_hold_in_children_that_changed_directory(void **state) {
    (void)state;
    write_file("apple.conf", DROP_APPLE);
    write_file("more/banana.conf", DROP_BANANA);
    write_file("elsewhere/apple.conf", "rules = ({ match = \"^cherry\"; action = \"drop\"; });");
    const char *const *const parents[] = {
        LIST("dash", "-c", "cd elsewhere; env printf '" FRUIT "'"),
        LIST("bash", "-c", "cd elsewhere; env printf '" FRUIT "'"),
        LIST("python3", "-c",
             "import subprocess, sys; subprocess.run(['printf', sys.argv[1]], cwd='elsewhere')",
             FRUIT),
    };
    for (size_t i = 0; i < COUNT_OF(parents); i++) {
        Command command = {.argv = parents[i],
                           .env = LIST("QUIET_CONFIG=apple.conf:more/banana.conf")};
        assert_output(run_with_shim(command), "cherry\n", "");
    }
}

typedef struct {
    const char *name;
    const char *second_line; // The first line holds a good rule, which must not apply either.
    const char *report;      // A regex for a part of the report.
} WrongSetting;

static const WrongSetting WRONG_SETTINGS[] = {
    {"bad_regex", "{ match = \"(open\"; action = \"drop\"; }", "parenthesis"},
    {"unknown_key", "{ mach = \"x\"; action = \"drop\"; }", "mach.*match"},
    {"unknown_value", "{ match = \"x\"; action = \"dorp\"; }", "dorp.*drop"},
    {"no_action", "{ match = \"x\"; }", "action"},
    {"keys_that_clash", "{ match = \"x\"; contains = \"x\"; action = \"drop\"; }", "contains"},
    {"route_to_nowhere", "{ match = \"x\"; action = \"route\"; }", "route"},
    {"unclosed_string", "{ match = \"x; }", "string"},
    {"unclosed_comment", "/* { match = \"x\"; }", "comment"},
    {"curly_quotes", "{ match = “x”; action = \"drop\"; }", "curly"},
    {"include", "@include \"more.conf\"", "QUIET_CONFIG"},
    {"template_without_field", "{ action = \"keep\"; format = \"jsonl\"; }", "json"},
    {"empty_match", "{ match = \"\"; action = \"drop\"; }", "empty"},
    {"regex_that_drops_everything", "{ match = \"noise|\"; action = \"drop\"; }", "every line"},
};

static void write_rules_with(const WrongSetting *error) {
    write_file("bad.conf",
               formatted("rules = ({ match = \"^apple\"; action = \"drop\"; },\n%s\n);\n",
                         error->second_line));
}

static void assert_one_report_and_nothing_hidden(const char *const *env, const char *report) {
    Result result = print(SKIPPED FRUIT, NULL, env);
    assert_exited(result, 0);
    assert_text(result.out, SKIPPED FRUIT);
    assert_matches(result.err, "^quiet: [^\n]+\n$");
    assert_matches(result.err, report);
}

static void error_gives_one_line_and_hides_nothing(void **state) {
    const WrongSetting *error = *state;
    write_rules_with(error);
    write_file("good.conf", DROP_BANANA);
    assert_one_report_and_nothing_hidden(
        LIST("QUIET_CONFIG=good.conf:bad.conf", "QUIET_DROP=cherry"),
        formatted("^quiet: bad\\.conf:2: .*%s", error->report));
}

static void rule_file_must_be_a_regular_file(void **state) {
    (void)state;
    make_folder("folder");
    assert_return_code(mkfifo("fifo", 0600), errno);
    assert_one_report_and_nothing_hidden(LIST("QUIET_CONFIG=absent"), "absent: .*No such file");
    assert_one_report_and_nothing_hidden(LIST("QUIET_CONFIG=folder"), "folder: not a regular file");
    assert_one_report_and_nothing_hidden(LIST("QUIET_CONFIG=fifo"), "fifo: not a regular file");
}

static void error_in_a_variable_names_the_variable(void **state) {
    (void)state;
    assert_one_report_and_nothing_hidden(LIST("QUIET_DROP=(apple"), "^quiet: QUIET_DROP: ");
    assert_one_report_and_nothing_hidden(LIST("QUIET_DROP=apple|"), "^quiet: QUIET_DROP: ");
    assert_one_report_and_nothing_hidden(LIST("QUIET_DROP=apple", "QUIET_LEVEL=debgu"),
                                         "^quiet: QUIET_LEVEL: .*debug");
}

static void children_do_not_repeat_the_report(void **state) {
    (void)state;
    write_rules_with(&WRONG_SETTINGS[0]);
    Result result =
        run_with_shim((Command){.shell = "env echo apple; cd /; sh -c 'env echo apple'; exit 7",
                                .env = LIST("QUIET_CONFIG=bad.conf")});
    assert_exited(result, 7);
    assert_text(result.out, "apple\napple\n");
    assert_matches(result.err, "^quiet: bad\\.conf:2: [^\n]+\n$");
}

static void child_reports_an_error_of_its_own(void **state) {
    (void)state;
    write_rules_with(&WRONG_SETTINGS[0]);
    Result result = run_with_shim((Command){.shell = "QUIET_CONFIG=absent.conf env true",
                                            .env = LIST("QUIET_CONFIG=bad.conf")});
    assert_matches(result.err, "^quiet: bad\\.conf:2: [^\n]+\nquiet: absent\\.conf: [^\n]+\n$");
}

static void lines_stay_whole_after_an_error(void **state) {
    (void)state;
    write_rules_with(&WRONG_SETTINGS[0]);
    Command command = {.argv = LIST(build_host("rules/interruption.c", "-O2")),
                       .env = LIST("QUIET_CONFIG=bad.conf")};
    assert_text(run_without_shim(command).out, "apple interruption\npie\n");
    assert_text(run_with_shim(command).out, "interruption\napple pie\n");
}

static void harmless_liberties_are_not_errors(void **state) {
    (void)state;
    const char *rules = "\xef\xbb\xbfrules = (\r\n"
                        "  { match = \"^\\w{5}\\b\"; action = \"DROP\"; },\r\n"
                        "  { match = \"^\\\\w+rry\"; action = \"drop\"; },\r\n"
                        ");";
    assert_output(print(FRUIT, rules, NULL), "banana\n", "");
}

int main(void) {
    struct CMUnitTest rows[COUNT_OF(WRONG_SETTINGS)];
    for (size_t i = 0; i < COUNT_OF(WRONG_SETTINGS); i++) {
        rows[i] = row_test(WRONG_SETTINGS[i].name, error_gives_one_line_and_hides_nothing,
                           &WRONG_SETTINGS[i]);
    }
    const struct CMUnitTest tests[] = {
        E2E_TEST(builtin_default_drops_only_the_migraphx_line),
        E2E_TEST(empty_variables_count_as_unset),
        E2E_TEST(own_rules_replace_the_default),
        E2E_TEST(drop_variable_comes_before_all_rules),
        E2E_TEST(level_variable_overrides_max_level),
        E2E_TEST(show_variable_passes_lines_unchanged_and_still_counts_them),
        E2E_TEST(off_variable_stops_everything),
        E2E_TEST(rules_of_several_files_accumulate_in_order),
        E2E_TEST(presets_accumulate_and_follow_the_rules_of_every_file),
        E2E_TEST(first_file_wins_for_other_settings),
        E2E_TEST(relative_paths_hold_in_children_that_changed_directory),
        E2E_TEST(rule_file_must_be_a_regular_file),
        E2E_TEST(error_in_a_variable_names_the_variable),
        E2E_TEST(children_do_not_repeat_the_report),
        E2E_TEST(child_reports_an_error_of_its_own),
        E2E_TEST(lines_stay_whole_after_an_error),
        E2E_TEST(harmless_liberties_are_not_errors),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return failures + cmocka_run_group_tests(rows, NULL, NULL);
}

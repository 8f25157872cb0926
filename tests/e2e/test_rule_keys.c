// The keys that label, copy and combine messages, the user's own rules, and wrong values for them.
#include "tests/support/baseline.h"
#include "tests/support/e2e.h"
#include "tests/support/ways.h"

#define RULE(keys) "rules = ({ " keys " });"
#define DROP(text) RULE("contains = \"" text "\"; action = \"drop\";")
#define LIBPNG_NOISE "libpng warning: iCCP: known incorrect sRGB profile\n"
#define NO_BREAK_SPACE "\xc2\xa0"

static const char *load_printer(void) {
    return formatted("load:%s", build_library("rules/printer.c", "libprinter.so.1", "-O0 "));
}

// Prints one line from the program, one from a library, and one from the library's callback.
static Result print_from_three_places(const char *const *options, const char *rules) {
    const char *const *host = LIST(build_host("rules/script.c", "-O0"), load_printer(), "print:own",
                                   "print_by_stdio:library", "print_from_callback:callback");
    const char *const *quiet = joined(LIST((QUIET_COMMAND), "run"), options);
    return run((Command){.argv = joined(quiet, host), .rules = rules});
}

static void assert_left_of_three(const char *rules, const char *left) {
    assert_output(print_from_three_places(LIST("--"), rules), left, "");
}

static void via_finds_a_library_behind_a_callback(void **state) {
    (void)state;
    assert_left_of_three(RULE("via = \"libprinter*\"; action = \"drop\";"), "own\n");
    assert_left_of_three(RULE("via = \"script\"; action = \"drop\";"), "own\nlibrary\ncallback\n");
    assert_left_of_three(RULE("via = \"libprinter*\"; library = \"script\"; action = \"drop\";"),
                         "own\nlibrary\n");
}

static void stack_names_the_objects_from_the_inside(void **state) {
    (void)state;
    const char *rules = RULE("match = \"callback\"; action = \"keep\"; format = \"{stack}\";");
    assert_matches(print_from_three_places(LIST("--"), rules).out,
                   "^own\nlibrary\nscript/libprinter.so.1[^\n]*\n$");
}

static void except_library_spares_its_lines_and_those_of_unknown_origin(void **state) {
    (void)state;
    const char *rules = RULE("except_library = [ \"libx*\", \"script\" ]; action = \"drop\";");
    assert_left_of_three(rules, "own\ncallback\n");
    Command command = {.rules = rules, .input = "a\n"};
    assert_output(filter_by(BY_RELAY, NULL, command), "a\n", "");
    assert_output(filter_by(BY_FILTER, LIST("--library", "liby.so"), command), "", "");
}

static void drop_library_may_be_repeated_and_may_be_a_path(void **state) {
    (void)state;
    const char *const *options =
        LIST("--drop-library", "/opt/lib/libprinter.so.1", "--drop-library", "libother*");
    assert_output(print_from_three_places(options, NULL), "own\ncallback\n", "");

    Command command = {.input = "a\n", .env = LIST("QUIET_DROP_LIBRARY=libx*, liby*")};
    assert_output(filter_by(BY_FILTER, LIST("--library", "liby.so"), command), "", "");
    assert_output(filter_by(BY_FILTER, LIST("--library", "libz.so"), command), "a\n", "");
}

static void repeated_drops_are_regexes_of_their_own(void **state) {
    (void)state;
    const char *const *options = LIST("-d", "(?i)^one", "-d", "^two", "-d", "(x)y", "-d", "(z)\\1");
    for (Way way = BY_SHIM; way < WAY_COUNT; way++) {
        assert_output(filter_by(way, options, (Command){.input = "ONE\nTWO\ntwo\nzz\nzx\n"}),
                      "TWO\nzx\n", "");
    }
}

static void dropped_format_labels_a_presets_lines(void **state) {
    (void)state;
    assert_every_way("presets = [ \"libpng\" ]; dropped = \"stderr\";"
                     "dropped_format = \"{rule}: {message}\";",
                     LIBPNG_NOISE "kept\n", "kept\n", "libpng-iccp: " LIBPNG_NOISE);
}

static void dropped_format_takes_each_rules_own_groups(void **state) {
    (void)state;
    assert_every_way("dropped = \"stderr\"; dropped_format = \"<{1}|{n}>\"; rules = ("
                     "{ match = \"^a(?<n>.)\"; action = \"drop\"; },"
                     "{ contains = \"b\"; action = \"keep\"; first = 1; },"
                     "{ match = \"c\"; action = \"drop\"; dropped_format = \"own {message}\"; });",
                     "a7\nb\nb\nc\n", "b\n", "<7|7>\n<|>\nown c\n");
}

static void json_field_is_a_valid_string_whatever_the_bytes(void **state) {
    (void)state;
    assert_every_way(RULE("match = \"^(.)(x)?\"; action = \"keep\";"
                          "format = \"{message:json},{1:json},{2:json},{context.none:json}\";"),
                     "\"a\\b\"\t\xc3\xa9 \xff {rule}\n",
                     "\"\\\"a\\\\b\\\"\\t\xc3\xa9 \xef\xbf\xbd {rule}\",\"\\\"\",\"\",\"\"\n", "");
}

static void level_group_goes_by_its_first_letter(void **state) {
    (void)state;
    const char *rule = RULE("match = \"^(?<level>\\w+)?:\"; action = \"keep\"; level = \"warn\";"
                            "format = \"{level}\";");
    const char *input =
        "Fatal:\ncrit:\nE:\nwarning:\nINFO:\nnotice:\ndbg:\nTRACE:\nv:\nother:\n:\n";
    assert_every_way(formatted("max_level = \"trace\"; %s", rule), input,
                     "error\nerror\nerror\nwarn\ninfo\ninfo\ndebug\ntrace\ntrace\nwarn\nwarn\n",
                     "");
    assert_every_way(formatted("max_level = \"error\"; %s", rule), input, "error\nerror\nerror\n",
                     "");
}

static void copy_leaves_the_line_too(void **state) {
    (void)state;
    assert_every_way(RULE("contains = \"a\"; action = \"route\"; to = \"stderr\"; copy = true;"
                          "format = \"<{message}>\";"),
                     "a\r\nb\n", "a\r\nb\n", "<a>\n");
}

static void after_looks_only_at_the_previous_line(void **state) {
    (void)state;
    assert_every_way("rules = ({ name = \"noise-1\"; match = \"^noise\"; action = \"drop\"; },"
                     "{ match = \"^again\"; after = \"noise-*\"; action = \"drop\"; });",
                     "again 1\nnoise\nagain 2\nagain 3\nnoise\nerror\nagain 4\n",
                     "again 1\nagain 3\nerror\nagain 4\n", "");
}

static void frame_passes_its_body_unfiltered(void **state) {
    (void)state;
    assert_every_way("rules = ({ match = \"^Length: (\\d+)$\"; action = \"keep\"; frame = true; },"
                     "{ match = \"^noise\"; action = \"drop\"; });",
                     "Length: 7\r\nnoise: 1\r\n\r\nnoise\n}noise\nLength: 6\nnoise\n",
                     "Length: 7\r\nnoise: 1\r\n\r\nnoise\n}Length: 6\n", "");
}

static void include_stands_for_a_files_rules_in_its_place(void **state) {
    (void)state;
    write_file("sub/inner.conf", "presets = [ \"libpng\" ];" DROP("inner"));
    assert_every_way("rules = ({ contains = \"inner 1\"; action = \"keep\"; },"
                     "{ include = \"sub/inner.conf\"; dropped = \"stderr\"; level = \"debug\";"
                     "  dropped_format = \"{level}\"; },"
                     "{ action = \"keep\"; format = \"> {message}\"; });",
                     "inner 1\ninner 2\n" LIBPNG_NOISE "other\n", "inner 1\n> other\n",
                     "debug\ndebug\n");
}

static void tilde_starts_at_home(void **state) {
    (void)state;
    make_folder("home");
    Command command = {.rules = RULE("action = \"route\"; to = \"file:~/log\";"),
                       .env = LIST(formatted("HOME=%s", scratch_path("home"))),
                       .input = "a\n"};
    for (Way way = BY_SHIM; way < WAY_COUNT; way++) {
        assert_output(filter_by(way, NULL, command), "", "");
    }
    assert_text(read_file("home/log"), "a\na\na\n");
}

static void users_own_file_is_the_default(void **state) {
    (void)state;
    write_file("home/.config/quiet/quiet.conf", DROP("home"));
    write_file("xdg/quiet/quiet.conf", DROP("xdg"));
    const char *home = formatted("HOME=%s", scratch_path("home"));
    const char *xdg = formatted("XDG_CONFIG_HOME=%s", scratch_path("xdg"));
    const struct {
        const char *const *env;
        const char *left;
    } rows[] = {
        {LIST(home, "XDG_CONFIG_HOME="), "xdg\n"},
        {LIST(home, "XDG_CONFIG_HOME=xdg"), "xdg\n"},
        {LIST(home, xdg), "home\n"},
        {LIST(home, xdg, "QUIET_DROP=other"), "home\nxdg\n"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        for (Way way = BY_SHIM; way < WAY_COUNT; way++) {
            Command command = {.env = rows[i].env, .input = "home\nxdg\n"};
            assert_output(filter_by(way, NULL, command), rows[i].left, "");
        }
    }
}

static void off_has_several_spellings(void **state) {
    (void)state;
    const char *const off[] = {"true", "yes", "on", "TRUE", "On", "1\r"};
    const char *const not_off[] = {"0", "false", "no", "off", "only", "10"};
    for (size_t i = 0; i < COUNT_OF(off); i++) {
        Command command = {.argv = LIST("cat"), .rules = DROP("a"), .input = "a\n"};
        command.env = LIST(formatted("QUIET_OFF=%s", off[i]));
        assert_output(run_with_shim(command), "a\n", "");
        assert_output(filter_by(BY_FILTER, NULL, command), "a\n", "");
        command.env = LIST(formatted("QUIET_OFF=%s", not_off[i]));
        assert_output(run_with_shim(command), "", "");
    }
}

static Result check(const char *rules) {
    return run((Command){.argv = LIST((QUIET_COMMAND), "check", write_file("my.conf", rules))});
}

static void show_that_names_no_rule_gets_a_warning(void **state) {
    (void)state;
    Command command = {.rules = RULE("name = \"alsa-pcm\"; contains = \"a\"; action = \"drop\";"),
                       .env = LIST("QUIET_SHOW=alsa,alsa-*")};
    const char *warning = "^quiet: warning: QUIET_SHOW: \"alsa\" names no rule[^\n]*\n$";
    assert_matches(filter_by(BY_SHIM, NULL, command).err, warning);
    command.argv = LIST((QUIET_COMMAND), "check");
    assert_matches(run(command).err, warning);
}

static void after_that_names_no_rule_gets_a_warning(void **state) {
    (void)state;
    const char *rules = "rules = ({ name = \"noise\"; contains = \"a\"; action = \"drop\"; },"
                        "{ after = \"%s\"; action = \"drop\"; });";
    assert_has(check(formatted(rules, "nosie")).err, "`after` names no rule");
    assert_text(check(formatted(rules, "noi*")).err, "");
}

static void invisible_character_is_named_with_its_line(void **state) {
    (void)state;
    const char *const rows[][2] = {
        {"match = \"a" NO_BREAK_SPACE "b\";", "no-break space \\(U\\+00A0"},
        {"match = \"a\xa0z\";", "no-break space"},
        {"contains = \"a\xe2\x80\x8b\";", "zero-width space \\(U\\+200B"},
        {"via = \"lib\xc2\xadx\";", "soft hyphen"},
        {"match = \"a\"; block = { until = \"\xef\xbb\xbfz\"; };", "byte order mark"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        Result result = check(formatted("rules = ({ action = \"drop\";\n%s });", rows[i][0]));
        assert_exited(result, 0);
        assert_matches(result.err, formatted("my.conf:2: warning: [^\n]*%s", rows[i][1]));
    }
    assert_has(check(RULE("action = \"drop\"; match = \"a\"\n\"" NO_BREAK_SPACE "\";")).err,
               "my.conf:2: warning: ");
    assert_text(check("# a" NO_BREAK_SPACE "b\n" DROP("caf\xc3\xa9 \xc3\xa0\\t")).err, "");
}

static void template_that_would_break_json_gets_a_warning(void **state) {
    (void)state;
    Result result = check(RULE("action = \"keep\"; format = \"{{\\\"m\\\":\\\"{message}\\\"}}\";"));
    assert_exited(result, 0);
    assert_has(result.err, "write {message:json}");
    result = check(RULE("match = \"(?<n>\\d+)\"; action = \"keep\"; format = "
                        "\"{{\\\"m\\\":{message:json},\\\"n\\\":{n},\\\"p\\\":{pid}}}\";"));
    assert_text(result.err, "");
    assert_text(check(RULE("action = \"keep\"; format = \"[{level}] {message}\";")).err, "");
}

static void wrong_value_is_reported_with_a_fix_and_hides_nothing(void **state) {
    (void)state;
    const char *const rows[][2] = {
        {"action = \"drop\"; via = \"\";", "via is empty"},
        {"action = \"drop\"; via = 1;", "via = \"...\""},
        {"action = \"drop\"; except_library = 1;", "except_library"},
        {"action = \"drop\"; after = true;", "after = \"...\""},
        {"action = \"keep\"; by = \"shape\";", "add first"},
        {"action = \"keep\"; first = 1; by = \"shap\";", "use \"shape\""},
        {"action = \"keep\"; first = 1; by = \"{libary}\";", "did you mean \"library\""},
        {"action = \"keep\"; first = 1; by = \"{1}\";", "no such group"},
        {"action = \"keep\"; format = \"{message:xml}\";", "{FIELD:json}"},
        {"action = \"keep\"; format = \"{:json}\";", "{FIELD:json}"},
        {"action = \"drop\"; dropped = \"stderr\"; dropped_format = \"jsn\";", "use \"json\""},
        {"action = \"keep\"; copy = true;", "only goes with route"},
        {"action = \"route\"; to = \"stderr\"; copy = \"yes\";", "true"},
        {"action = \"keep\"; match = \"a\"; frame = true;", "put ( ) round"},
        {"include = \"@libpgn\";", "did you mean \"libpng\""},
        {"include = \"@libpng\"; action = \"drop\";", "key beside include"},
        {"include = \"rules.conf\";", "cannot include another"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const char *rules =
            formatted("rules = ({ contains = \"a\"; action = \"drop\"; },\n{ %s });", rows[i][0]);
        Result result =
            run_with_shim((Command){.argv = LIST("cat"), .rules = rules, .input = "a\n"});
        assert_text(result.out, "a\n");
        assert_matches(result.err, "^quiet: [^\n]*rules.conf:2: [^\n]+\n$");
        assert_has(result.err, rows[i][1]);
    }
}

static void wrong_setting_is_reported_with_a_fix(void **state) {
    (void)state;
    const char *const rows[][2] = {
        {"dropped_format = \"json\";", "add a destination"},
        {"dropped = \"stderr\"; dropped_format = \"{mesage}\";", "did you mean \"message\""},
        {"whole_lines = \"no\";", "true"},
        {"service = \"a/b\";", "letters, digits"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        Result result = check(formatted("\n%s", rows[i][0]));
        assert_exited(result, 1);
        assert_has(result.err, "my.conf:2: error: ");
        assert_has(result.err, rows[i][1]);
    }
}

// A rule is compiled by the JIT only once it has run often.
static void verdict_does_not_depend_on_how_often_a_rule_has_run(void **state) {
    (void)state;
    const char *const patterns[] = {"(*NOTEMPTY)^(a?)b?", "(*NOTEMPTY_ATSTART)^a?"};
    const size_t times = 20000;
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        assert_every_way(formatted(RULE("match = \"%s\"; action = \"drop\";"), patterns[i]),
                         repeated("a\nz\n", times), repeated("z\n", times), "");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(via_finds_a_library_behind_a_callback),
        E2E_TEST(stack_names_the_objects_from_the_inside),
        E2E_TEST(except_library_spares_its_lines_and_those_of_unknown_origin),
        E2E_TEST(drop_library_may_be_repeated_and_may_be_a_path),
        E2E_TEST(repeated_drops_are_regexes_of_their_own),
        E2E_TEST(dropped_format_labels_a_presets_lines),
        E2E_TEST(dropped_format_takes_each_rules_own_groups),
        E2E_TEST(json_field_is_a_valid_string_whatever_the_bytes),
        E2E_TEST(level_group_goes_by_its_first_letter),
        E2E_TEST(copy_leaves_the_line_too),
        E2E_TEST(after_looks_only_at_the_previous_line),
        E2E_TEST(frame_passes_its_body_unfiltered),
        E2E_TEST(include_stands_for_a_files_rules_in_its_place),
        E2E_TEST(tilde_starts_at_home),
        E2E_TEST(users_own_file_is_the_default),
        E2E_TEST(off_has_several_spellings),
        E2E_TEST(show_that_names_no_rule_gets_a_warning),
        E2E_TEST(after_that_names_no_rule_gets_a_warning),
        E2E_TEST(invisible_character_is_named_with_its_line),
        E2E_TEST(template_that_would_break_json_gets_a_warning),
        E2E_TEST(wrong_value_is_reported_with_a_fix_and_hides_nothing),
        E2E_TEST(wrong_setting_is_reported_with_a_fix),
        E2E_TEST(verdict_does_not_depend_on_how_often_a_rule_has_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

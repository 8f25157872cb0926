// quiet check, quiet presets, and what all commands share: usage, help and colour.
#include <glob.h>
#include <string.h>

#include "tests/support/e2e.h"

#define QUIET(...) LIST((QUIET_COMMAND), __VA_ARGS__)
#define PRESETS SOURCE_DIR "/config/presets/"
#define DROP_RULE(keys) "{ " keys " action = \"drop\"; }"
#define ESCAPE "\033["

static Result check_text(const char *text) {
    write_file("my.conf", text);
    return run((Command){.argv = QUIET("check", "my.conf")});
}

static Result check_rules(const char *rules) {
    return check_text(formatted("rules = (%s);\n", rules));
}

static Lines preset_names(void) {
    glob_t files;
    assert_int_equal(glob(PRESETS "*.conf", 0, NULL, &files), 0);
    Buffer names = {0};
    for (size_t i = 0; i < files.gl_pathc; i++) {
        const char *file = basename(files.gl_pathv[i]);
        append_bytes(&names, file, strlen(file) - strlen(".conf"));
        append_text(&names, "\n");
    }
    globfree(&files);
    return split_lines(names.bytes);
}

static void assert_passes_and_is_illustrated(const char *path) {
    Result result = run((Command){.argv = QUIET("check", path)});
    assert_exited(result, 0);
    assert_text(result.err, "");

    // A key occurs at most once in a rule, so as many keys as rules means one in each.
    const Bytes text = read_file(path);
    const size_t examples = count_text(text, " examples = [");
    assert_has(result.out, formatted(": ok, %zu rule", examples));
    const bool takes_any_text = strcmp(basename(path), "floods.conf") == 0;
    assert_int_equal(count_text(text, " counterexamples = ["), takes_any_text ? 0 : examples);
    assert_lacks(text, "examples = [ ]");
    assert_lacks(text, "examples = []");
}

static void shipped_rules_pass_with_examples_and_counterexamples(void **state) {
    (void)state;
    assert_passes_and_is_illustrated(SOURCE_DIR "/config/quiet.conf");
    const Lines names = preset_names();
    for (size_t i = 0; i < names.count; i++) {
        assert_passes_and_is_illustrated(formatted(PRESETS "%s.conf", names.line[i]));
    }
}

static void presets_are_listed_and_printed(void **state) {
    (void)state;
    const Lines names = preset_names();
    const Lines listed = split_lines(run((Command){.argv = QUIET("presets")}).out);
    assert_int_equal(listed.count, names.count);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.line[i];
        assert_matches(bytes_of(listed.line[i]), formatted("^%s +[A-Za-z]", name));
        assert_output(run((Command){.argv = QUIET("presets", name)}),
                      read_file(formatted(PRESETS "%s.conf", name)).data, "");
    }
}

static void every_error_has_its_place_text_and_fix(void **state) {
    (void)state;
    Result result = check_text("presets = [ \"also\" ];\n"
                               "rules = (\n"
                               "  { match = \"(a\"; action = \"drop\"; },\n"
                               "  { contains = \"b\"; action = \"dorp\"; },\n"
                               "  { mach = \"c\"; action = \"drop\"; }\n"
                               ");\n");
    assert_exited(result, 1);
    assert_text(result.out, "");
    assert_matches(result.err, "^my.conf:1: error: [^\n]*did you mean \"alsa\"\\?\n"
                               "    1 \\| presets = [^\n]*\n"
                               "my.conf:3: error: [^\n]*put a backslash[^\n]*\n"
                               "    3 \\|   \\{ match = \"\\(a\"[^\n]*\n"
                               "my.conf:4: error: [^\n]*did you mean \"drop\"\\?\n"
                               "    4 \\| [^\n]*\"dorp\"[^\n]*\n"
                               "my.conf:5: error: [^\n]*did you mean \"match\"\\?\n"
                               "    5 \\|   \\{ mach [^\n]*\n$");
}

static void each_file_is_checked(void **state) {
    (void)state;
    write_file("curly.conf", "\nscope = “all”;\n");
    write_file("good.conf", "rules = (" DROP_RULE("examples = [ \"a\" ];") ");");
    Result result = run((Command){.argv = QUIET("check", "curly.conf", "gone.conf", "good.conf")});
    assert_exited(result, 1);
    assert_has(result.err, "curly.conf:2: error: a curly quote");
    assert_has(result.err, "    2 | scope = “all”;\n");
    assert_has(result.err, "gone.conf: error: ");
    assert_text(result.out, "good.conf: ok, 1 rule, 1 example\n");
}

static void without_a_file_the_environment_says_what_to_check(void **state) {
    (void)state;
    Result result = run((Command){.argv = QUIET("check"), .rules = "scope = \"al\";"});
    assert_exited(result, 1);
    assert_has(result.err, "rules.conf:1: error: ");
}

typedef struct {
    const char *rules;
    const char *message;
} Finding;

static void failing_examples_are_errors(void **state) {
    (void)state;
    static const Finding findings[] = {
        {DROP_RULE("match = \"^a\"; examples = [ \"a\", \"ba\" ];"),
         "does not match this example; widen the rule, or fix the example\n      | ba\n"},
        {DROP_RULE("match = \"a\"; counterexamples = [ \"b\", \"ba\" ];"),
         "matches this counterexample; narrow the rule\n      | ba\n"},
        {DROP_RULE("name = \"early\"; match = \"b\";") ", " DROP_RULE(
             "match = \"a\"; examples = [ \"ab\" ];"),
         "rule early (my.conf:1) decides this example"},
        {DROP_RULE("match = \"a\"; block = { lines = 2; }; examples = [ \"a\\nb\\nc\" ];"),
         "takes only some lines of this example"},
        {DROP_RULE("match = \"a\"; library = \"libx*\"; program = \"[p]\"; stream = \"stderr\";"
                   "counterexamples = [ \"a\" ];"),
         "matches this counterexample"},
    };
    for (size_t i = 0; i < COUNT_OF(findings); i++) {
        Result result = check_rules(findings[i].rules);
        assert_exited(result, 1);
        assert_int_equal(count_text(result.err, "my.conf:1: error: "), 1);
        assert_has(result.err, findings[i].message);
        assert_has(result.out, "my.conf: failed, ");
    }
}

static void examples_come_from_their_rules_own_origin(void **state) {
    (void)state;
    Result result = check_text(
        "rules = (\n"
        "{ match = \"a\"; program = \"[p]\"; action = \"drop\"; examples = [ \"a\" ]; },\n"
        "{ match = \"a\"; program = \"q\"; action = \"drop\"; examples = [ \"a\" ]; },\n"
        "{ match = \"a\"; library = \"lib[x]*\"; action = \"drop\"; examples = [ \"a\" ]; },\n"
        "{ match = \"a\"; stream = \"stderr\"; action = \"drop\"; examples = [ \"a\" ]; },\n"
        "{ match = \"(?<x>a)\"; action = \"remember\"; examples = [ \"a\" ]; },\n"
        "{ match = \"a\"; action = \"keep\"; first = 1; examples = [ \"a\", \"aa\" ]; });");
    assert_output(result, "my.conf: ok, 6 rules, 7 examples\n", "");
}

static void examples_reach_no_destination(void **state) {
    (void)state;
    Result result = check_rules("{ action = \"route\"; to = \"file:a.log\"; examples = [\"a\"]; }");
    assert_exited(result, 0);
    assert_false(file_exists("a.log"));
}

#define AFTER(first, second) DROP_RULE(first) ", " DROP_RULE(second)

static void rules_that_can_never_apply_get_a_warning(void **state) {
    (void)state;
    static const Finding findings[] = {
        {AFTER("", "match = \"a\";"), "takes its lines first"},
        {AFTER("match = \"^\\d+ a$\";", "match = \"^\\d+ a$\";"), "takes its lines first"},
        {AFTER("match = \"\\d+ apples\";", "match = \"\\d+ apples\";"), "takes its lines first"},
        {AFTER("contains = \"warn\";", "contains = \"a warning\";"), "takes its lines first"},
        {AFTER("match = \"^Skip\";", "match = \"^Skipped \\d+\"; stream = \"stderr\";"),
         "takes its lines first"},
        {AFTER("except_level = \"error\";", "except_level = \"warn\";"), "takes its lines first"},
        {DROP_RULE("contains = \"done\\n\";"), "without its ending"},
        {DROP_RULE("match = \"\\x1b\\[31m\";"), "colour escapes"},
        {DROP_RULE("library = \"/usr/lib/libz.so\";"), "leave out the folder"},
        {DROP_RULE("program = \"./app\";"), "leave out the folder"},
    };
    for (size_t i = 0; i < COUNT_OF(findings); i++) {
        Result result = check_rules(findings[i].rules);
        assert_exited(result, 0);
        assert_matches(result.err, "^my.conf:1: warning: rule [^ ]+ can never apply: ");
        assert_has(result.err, findings[i].message);
        assert_has(result.out, ", 1 warning\n");
    }
}

static void rules_that_can_apply_get_none(void **state) {
    (void)state;
    static const char *const rules[] = {
        AFTER("contains = \"a warning\";", "contains = \"warn\";"),
        AFTER("match = \"^warn\";", "contains = \"warning\";"),
        AFTER("match = \"^warn$\";", "match = \"^warn\";"),
        AFTER("match = \"warn\\b\";", "match = \"warn\";"),
        AFTER("match = \"warn(?!ing)\";", "match = \"warn\";"),
        AFTER("match = \"warns\";", "match = \"warns?\";"),
        AFTER("match = \"warn\";", "match = \"warn|error\";"),
        AFTER("match = \"^warn\";", "match = \"^warn|^was\";"),
        AFTER("match = \"warn\";", "match = \"^warn(a|b)|error\";"),
        AFTER("except_level = \"error\";", "match = \"a\";"),
        AFTER("except_level = \"warn\";", "except_level = \"error\";"),
        AFTER("except_json = true;", "match = \"a\";"),
        AFTER("contains = \"a.c\";", "match = \"a.c\";"),
        AFTER("match = \"a\"; stream = \"stdout\";", "match = \"a\";"),
        AFTER("match = \"a\"; library = \"libx*\";", "match = \"a\";"),
        AFTER("match = \"a\"; program = \"x\";", "match = \"a\"; program = \"y\";"),
        AFTER("match = \"a\"; block = { until = \"b\"; };", "match = \"a\";"),
        "{ match = \"(?<x>a)\"; action = \"remember\"; }, " DROP_RULE("match = \"(?<x>a)\";"),
        DROP_RULE("match = \"done\\r?$\";"),
        DROP_RULE("match = \"^a[^\\n]*b\";"),
        DROP_RULE("match = \"C:\\x5cnew\";"),
        DROP_RULE("library = \"lib[!/]*\";"),
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        Result result = check_rules(rules[i]);
        assert_exited(result, 0);
        assert_text(result.err, "");
    }
}

static void overruling_a_preset_is_no_finding(void **state) {
    (void)state;
    assert_output(check_text("presets = [ \"alsa\" ]; rules = ({ action = \"keep\"; });"),
                  "my.conf: ok, 1 rule, 0 examples\n", "");
}

static void a_preset_that_can_never_apply_gets_a_warning(void **state) {
    (void)state;
    static const char *const rules[] = {
        "{ action = \"keep\"; format = \"json\"; }",
        DROP_RULE("stream = \"stdout\";") ", " DROP_RULE("stream = \"stderr\";"),
        "{ match = \"^libpng \"; action = \"route\"; to = \"syslog\"; }",
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        Result result = check_text(formatted("presets = [ \"libpng\" ]; rules = (%s);", rules[i]));
        assert_exited(result, 0);
        assert_matches(result.err, "^my.conf:1: warning: preset libpng can never apply: ");
        assert_has(result.out, ", 1 warning\n");
    }
    assert_has(run((Command){.argv = QUIET("check", "-p", "jsonrpc", "-p", "json-stdout")}).err,
               "preset json-stdout can never apply");
}

static void a_preset_that_can_partly_apply_gets_none(void **state) {
    (void)state;
    static const char *const rules[] = {
        DROP_RULE("stream = \"stdout\";"),
        DROP_RULE("contains = \"iCCP\";"),
        "{ include = \"@libpng\"; }, { action = \"keep\"; format = \"json\"; }",
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        assert_text(check_text(formatted("presets = [ \"libpng\" ]; rules = (%s);", rules[i])).err,
                    "");
    }
}

static void mutes_are_checked_as_rules(void **state) {
    (void)state;
    assert_output(run((Command){.argv = QUIET("check", "--mute", "libfoo*", "--mute", "*")}),
                  "QUIET_MUTE: ok, 2 rules, 0 examples\n", "");
    assert_output(
        check_text("mute = [ \"*\" ]; presets = [ \"json-wrap\", \"floods\", \"alsa\" ];"),
        "my.conf: ok, 1 rule, 0 examples\n", "");
    assert_exited(run((Command){.argv = QUIET("check", "--mute", "via:", "my.conf")}), 1);

    const Result covered = check_text("mute = [ \"libfoo*\" ]; rules = (" DROP_RULE("") ");");
    assert_has(covered.err, "rule mute can never apply");
    assert_has(covered.err, "libfoo*");
}

static void examples_are_read_with_their_own_level(void **state) {
    (void)state;
    assert_output(check_rules(DROP_RULE("except_level = \"error\"; replay = true; "
                                        "counterexamples = [\"ERROR: a:\\n  b\"]; "
                                        "examples = [\"  b\", \"[warn] error: a\"];")),
                  "my.conf: ok, 1 rule, 3 examples\n", "");
}

static void finds_the_one_hidden_rule_among_ten_thousand(void **state) {
    (void)state;
    Buffer text = {0};
    for (int i = 1; i < 10000; i++) {
        append_text(&text, formatted(DROP_RULE("match = \"^unit %d: \\d+\"; "
                                               "examples = [\"unit %d: 1\"];") ",\n",
                                     i, i));
    }
    append_text(&text, DROP_RULE("match = \"^unit 9000: 7\";"));
    Result result = check_rules(text.bytes.data);
    assert_text(result.out, "my.conf: ok, 10000 rules, 9999 examples, 1 warning\n");
    assert_matches(result.err, "^my.conf:10000: warning: .*\\(my.conf:9000\\) takes");
}

static void colour_is_only_for_a_terminal(void **state) {
    (void)state;
    Command command = {.argv = QUIET("check", "gone.conf"), .env = LIST("TERM=xterm")};
    assert_lacks(run(command).err, ESCAPE);
    command.err = TO_TERMINAL;
    assert_has(run(command).err, ESCAPE);
    command.env = LIST("TERM=xterm", "NO_COLOR=");
    assert_has(run(command).err, ESCAPE);
    command.env = LIST("TERM=xterm", "NO_COLOR=1");
    assert_lacks(run(command).err, ESCAPE);
    command.env = LIST("TERM=dumb");
    assert_lacks(run(command).err, ESCAPE);
}

static void escapes_in_a_rule_file_do_not_reach_the_terminal(void **state) {
    (void)state;
    Result result = check_rules("{ action = \"" ESCAPE "2J\"; }");
    assert_has(result.err, "\\x1b[2J");
    assert_lacks(result.err, ESCAPE);
}

static void wrong_usage_exits_with_2_and_says_what_to_do(void **state) {
    (void)state;
    static const struct {
        const char *arguments;
        const char *message;
    } cases[] = {
        {"", "Usage: quiet COMMAND"},
        {"chek", "unknown command \"chek\""},
        {"help chek", "unknown command \"chek\""},
        {"-p alsa -- true", "quiet run -p alsa"},
        {"run", "name the command"},
        {"run -c", "--config needs a FILE"},
        {"run -d '' true", "--drop needs a REGEX"},
        {"run --drop-library", "--drop-library needs a GLOB"},
        {"run -c a:b true", "cannot hold a name with ':'"},
        {"run --explain true", "unknown option \"--explain\""},
        {"run --relay=yes true", "--relay takes no value"},
        {"check -x", "unknown option \"-x\""},
        {"filter --stream stdin", "use stdout or stderr"},
        {"suggest --", "name a log, or a command"},
        {"suggest ls -l", "quiet suggest -- CMD"},
        {"suggest --min-count 0", "a whole number from 1 on"},
        {"presets alsaa", "did you mean \"alsa\"?"},
        {"presets alsa glib", "name one preset"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Result result =
            run((Command){.shell = formatted("'" QUIET_COMMAND "' %s", cases[i].arguments)});
        assert_exited(result, 2);
        assert_text(result.out, "");
        assert_has(result.err, cases[i].message);
    }
}

static void preset_and_file_mixed_up_get_a_hint(void **state) {
    (void)state;
    write_file("my.conf", "");
    assert_has(run((Command){.argv = QUIET("run", "-c", "alsa", "true")}).err, "use -p alsa");
    assert_has(run((Command){.argv = QUIET("check", "alsa")}).err, "use -p alsa");
    assert_has(run((Command){.argv = QUIET("check", "-p", "my.conf")}).err, "use -c my.conf");
    write_file("alsa", "");
    assert_text(run((Command){.argv = QUIET("check", "-c", "alsa", "-p", "alsa")}).err, "");
}

static void help_and_version_go_to_stdout(void **state) {
    (void)state;
    assert_output(run((Command){.argv = QUIET("--version")}), "quiet " QUIET_VERSION "\n", "");
    Result overview = run((Command){.argv = QUIET("--help")});
    assert_exited(overview, 0);
    const char *const commands[] = {"run", "check", "filter", "suggest", "presets"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        assert_has(overview.out, formatted("\n  %s ", commands[i]));
        Result help = run((Command){.argv = QUIET(commands[i], "--help")});
        assert_exited(help, 0);
        assert_matches(help.out, formatted("^Usage: quiet %s ", commands[i]));
        assert_same_result(run((Command){.argv = QUIET("help", commands[i])}), help);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(shipped_rules_pass_with_examples_and_counterexamples),
        E2E_TEST(presets_are_listed_and_printed),
        E2E_TEST(every_error_has_its_place_text_and_fix),
        E2E_TEST(each_file_is_checked),
        E2E_TEST(without_a_file_the_environment_says_what_to_check),
        E2E_TEST(failing_examples_are_errors),
        E2E_TEST(examples_come_from_their_rules_own_origin),
        E2E_TEST(examples_reach_no_destination),
        E2E_TEST(rules_that_can_never_apply_get_a_warning),
        E2E_TEST(rules_that_can_apply_get_none),
        E2E_TEST(overruling_a_preset_is_no_finding),
        E2E_TEST(a_preset_that_can_never_apply_gets_a_warning),
        E2E_TEST(a_preset_that_can_partly_apply_gets_none),
        E2E_TEST(mutes_are_checked_as_rules),
        E2E_TEST(examples_are_read_with_their_own_level),
        E2E_TEST(finds_the_one_hidden_rule_among_ten_thousand),
        E2E_TEST(colour_is_only_for_a_terminal),
        E2E_TEST(escapes_in_a_rule_file_do_not_reach_the_terminal),
        E2E_TEST(wrong_usage_exits_with_2_and_says_what_to_do),
        E2E_TEST(preset_and_file_mixed_up_get_a_hint),
        E2E_TEST(help_and_version_go_to_stdout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

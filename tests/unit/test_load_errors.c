// Every error in the rules gives no rules at all, and a line with the place and the fix.
#include "loader/loader.h"
#include "scratch_folder.h"
#include "unit.h"

#include <sys/stat.h>

struct invalid {
    const char *text;
    unsigned line;
    const char *fault;
    const char *fix;
};

static void describe(void *context, const struct load_error *load_error) {
    load_error_describe(load_error, context);
}

static void assert_refused(struct load_request request, const char *place, const char *fault,
                           const char *fix) {
    struct buffer report = {0};
    request.report = describe;
    request.context = &report;
    if (load_rules(&request) != NULL) {
        fail_msg("accepted, instead of: %s%s", place, fault);
    }
    assert_mentions(&report, place);
    assert_mentions(&report, fault);
    assert_mentions(&report, fix);
    assert_true(text_starts_with(buffer_text(&report), place));
    if (text_count(buffer_text(&report), "\n") != 1) {
        fail_msg("one error is reported as several:\n%s", buffer_string(&report));
    }
    buffer_free(&report);
}

static void assert_file_refused(struct invalid file) {
    struct buffer place = {0};
    if (file.line > 0) {
        buffer_printf(&place, "quiet: bad.conf:%u: ", file.line);
    } else {
        buffer_append_string(&place, "quiet: bad.conf: ");
    }
    scratch_folder_write("bad.conf", file.text);
    assert_refused((struct load_request){.config = "bad.conf"}, buffer_string(&place), file.fault,
                   file.fix);
    buffer_free(&place);
}

static void assert_file_accepted(const char *text) {
    scratch_folder_write("good.conf", text);
    struct ruleset *rules = load_rules(&(struct load_request){.config = "good.conf"});
    assert_non_null(rules);
    ruleset_free(rules);
}

static void errors_of_syntax(void **state) {
    (void)state;
    static const struct invalid FILES[] = {
        {"\n/* open\n\n", 2, "comment is not closed", "*/"},
        {"\nscope = \"all;\n\n", 2, "string is not closed", "end it with a straight \""},
        {"scope = \"all;\nmax_level = \"warn\";\n", 1, "string is not closed", "end it"},
        {"\nscope = \xE2\x80\x9C"
         "all\xE2\x80\x9D;",
         2, "curly quote", "straight"},
        {"\nscope = \"all\xE2\x80\x9D;", 2, "string is not closed", "not a curly quote"},
        {"\nscope = 'all';", 2, "single quote", "double quotes"},
        {"\nscope = all;", 2, "no quotes", "double quotes"},
        {"# one\n@include \"other.conf\"\n", 2, "@include", "QUIET_CONFIG"},
        {"\nrules = (\n{ action = \"keep\"; }\n", 2, "( is not closed", "missing )"},
        {"rules = (\n{ action = \"keep\";\n);", 2, "{ is not closed", "missing }"},
        {"rules = ();\n}", 2, "closes nothing", "remove it"},
        {"rules = ({ action = \"keep\"; }\n{ action = \"keep\"; });", 2, "comma", "put one"},
        {"rules = [\n{ action = \"keep\"; } ];", 1, "round brackets", "rules = ( {"},
        {"rules = ();\nrules = ();", 2, "duplicate", "one list"},
        {"/* one\ntwo */\nscope \"all\";", 3, "syntax error", "key = value;"},
        {"\r\n\r\nscope = \"all\"!", 3, "stray character", "remove it"},
        {"\nhold_ms = 4294967346;", 2, "too large", "9 digits"},
    };
    for (size_t i = 0; i < sizeof FILES / sizeof *FILES; i++) {
        assert_file_refused(FILES[i]);
    }
}

static void errors_in_settings(void **state) {
    (void)state;
    static const struct invalid FILES[] = {
        {"\nrule = ();", 2, "unknown setting \"rule\"", "did you mean \"rules\"?"},
        {"\nvolume = 1;", 2, "unknown setting", "use rules, presets, max_level"},
        {"\npresets = [ \"asla\" ];", 2, "unknown preset", "did you mean \"alsa\"?"},
        {"\npresets = \"alsa\";", 2, "list of strings", "presets = [ \"...\" ];"},
        {"\nmax_level = \"warning\";", 2, "unknown max_level", "did you mean \"warn\"?"},
        {"\nscope = \"al\";", 2, "unknown scope", "did you mean \"all\"?"},
        {"\nhold_ms = -1;", 2, "hold_ms", "whole number from 0"},
        {"\nhold_ms = \"50\";", 2, "hold_ms", "without quotes"},
        {"\nrules = { action = \"drop\"; };", 2, "round brackets", "rules = ( {"},
        {"\nrules = ( \"noise\" );", 2, "in braces", "rules = ( {"},
        {"\ndropped = \"/var/log/a\";", 2, "unknown destination", "\"file:/var/log/a\""},
        {"\nsummary = \"sterr\";", 2, "unknown destination", "did you mean \"stderr\"?"},
        {"\nsummary = \"stderr:x\";", 2, "takes no path", "file:PATH"},
        {"\ndropped = \"file:\";", 2, "path is missing", "after a colon"},
        {"\ndropped = \"file:{tid}.log\";", 2, "path", "{pid} and {program}"},
    };
    for (size_t i = 0; i < sizeof FILES / sizeof *FILES; i++) {
        assert_file_refused(FILES[i]);
    }
}

struct invalid_rule {
    const char *action;
    const char *keys;
    const char *fault;
    const char *fix;
};

// The keys get a line of their own, after a good rule that must not be applied either.
static void assert_rules_refused(const struct invalid_rule *rules, size_t count) {
    for (const struct invalid_rule *rule = rules; rule < rules + count; rule++) {
        struct buffer file = {0};
        buffer_printf(&file,
                      "rules = ( { match = \"good\"; action = \"drop\"; },\n"
                      "{ action = \"%s\";\n%s\n} );\n",
                      rule->action, rule->keys);
        assert_file_refused((struct invalid){buffer_string(&file), 3, rule->fault, rule->fix});
        buffer_free(&file);
    }
}

static void errors_in_a_rules_values(void **state) {
    (void)state;
    static const struct invalid_rule RULES[] = {
        {"drop", "mach = \"a\";", "unknown rule key", "did you mean \"match\"?"},
        {"drop", "match = \"a(\";", "bad regex in match", "put a backslash"},
        {"drop", "match = \"(*UTF)a\";", "bad regex in match", "UTF"},
        {"drop", "except_level = \"eror\";", "unknown except_level", "did you mean \"error\"?"},
        {"drop", "match = 1;", "one string", "match = \"...\";"},
        {"drop", "match = \"\";", "match is empty", "fill it in"},
        {"drop", "contains = \"\";", "contains is empty", "fill it in"},
        {"drop", "match = \"noise|\";", "matches an empty string", "stray |"},
        {"drop", "match = \"a*\";", "matches an empty string", "+ for *"},
        {"drop", "stream = \"stdot\";", "unknown stream", "did you mean \"stdout\"?"},
        {"drop", "name = \"a\\nb\";", "line break", "remove it"},
        {"drop", "contains = \"a\"; split = \"true\";", "split", "true or false"},
        {"keep", "level = \"none\";", "unknown level", "error, warn, info, debug or trace"},
        {"keep", "first = 0;", "first", "whole number from 1"},
        {"keep", "first = 1.5;", "first", "whole number"},
        {"keep", "first = 1; per = 0;", "per", "seconds above 0"},
        {"keep", "format = \"jsonl\";", "has no field", "use \"json\""},
        {"keep", "format = \"{{message}}\";", "has no field", "{message}"},
        {"keep", "format = \"{mesage}\";", "unknown format field", "did you mean \"message\"?"},
        {"keep", "format = \"{message\";", "not part of a {field}", "{{"},
        {"keep", "format = \"{message}}\";", "not part of a {field}", "}}"},
        {"keep", "match = \"(a)\"; format = \"{2}\";", "no such group", "put ( )"},
        {"keep", "match = \"(?<rule>a)\"; format = \"json\";", "built-in field", "rename"},
        {"drop", "block = 3;", "takes braces", "block = { lines = 3; };"},
        {"drop", "block = { };", "has no end", "lines, until or while"},
        {"drop", "block = { untill = \"a\"; };", "unknown block key", "did you mean \"until\"?"},
        {"drop", "block = { lines = 0; };", "lines", "whole number from 1"},
        {"drop", "block = { while = \"[\"; };", "bad regex in while", "put a backslash"},
    };
    assert_rules_refused(RULES, sizeof RULES / sizeof *RULES);
}

static void keys_that_do_not_go_together(void **state) {
    (void)state;
    static const struct invalid_rule RULES[] = {
        {"drop", "match = \"a\"; contains = \"b\";", "match and contains", "keep one"},
        {"keep", "to = \"stderr\";", "only goes with action = \"route\"", "change the action"},
        {"drop", "format = \"json\";", "only goes with keep or route", "change the action"},
        {"drop", "first = 1;", "only goes with keep or route", "use keep"},
        {"keep", "replay = true;", "only goes with a rule that can drop", "change the action"},
        {"keep", "per = 1;", "only goes with first", "add first"},
        {"drop", "split = true;", "split needs", "add match or contains"},
        {"drop", "match = \"a\"; split = true; block = { lines = 2; };", "split and block",
         "keep one"},
        {"remember", "match = \"(?<a>a)\"; split = true;", "split does not go", "remove it"},
        {"remember", "match = \"(?<a>a)\"; block = { lines = 2; };", "block does not", "remove it"},
        {"drop", "block = { lines = 2; until = \"a\"; };", "do not go together", "keep one"},
        {"drop", "block = { while = \"a\"; open = \"b\"; };", "only goes with until", "use until"},
    };
    assert_rules_refused(RULES, sizeof RULES / sizeof *RULES);
}

static void errors_in_the_action(void **state) {
    (void)state;
    static const struct invalid FILES[] = {
        {"rules = (\n{ match = \"a\"; } );", 2, "has no action", "add action = \"drop\";"},
        {"rules = (\n{ action = \"dorp\"; } );", 2, "unknown action", "did you mean \"drop\"?"},
        {"rules = (\n{ action = \"route\"; } );", 2, "needs a destination", "to = \"stderr\";"},
    };
    for (size_t i = 0; i < sizeof FILES / sizeof *FILES; i++) {
        assert_file_refused(FILES[i]);
    }
}

static void files_that_cannot_be_read(void **state) {
    (void)state;
    scratch_folder_write("good.conf", "");
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_refused((struct load_request){.config = "good.conf:missing.conf"},
                   "quiet: missing.conf: ", "No such file", "check its path");
    assert_refused((struct load_request){.config = "."}, "quiet: .: ", "not a regular file",
                   "name a rule file");
    assert_refused((struct load_request){.config = "pipe"}, "quiet: pipe: ", "not a regular file",
                   "name a rule file");
    assert_refused((struct load_request){.text = BYTES("\xFF\xFEr\0u\0")},
                   "quiet: text:1: ", "UTF-16", "save it as UTF-8");
}

static void errors_in_variables(void **state) {
    (void)state;
    assert_refused((struct load_request){.drop = "a("}, "quiet: QUIET_DROP: ", "bad regex",
                   "put a backslash");
    assert_refused((struct load_request){.mute = "libfoo*,via:"},
                   "quiet: QUIET_MUTE: ", "names no library", "libfoo*");
    assert_refused((struct load_request){.mute = "*", .replay = "2"},
                   "quiet: QUIET_REPLAY: ", "neither on nor off", "use 1 or 0");
    assert_refused((struct load_request){.drop = "noise|"}, "quiet: QUIET_DROP: ", "empty string",
                   "stray |");
    assert_refused((struct load_request){.drop = "a", .level = "debgu\n"},
                   "quiet: QUIET_LEVEL: ", "unknown level", "did you mean \"debug\"?");
}

// Fields are only checked once all files are read, as any of them may remember the name.
static void an_unknown_field_is_blamed_on_its_own_file(void **state) {
    (void)state;
    scratch_folder_write("one.conf", "\nrules = ({ action = \"keep\"; format = \"{modle}\"; });");
    scratch_folder_write("two.conf",
                         "rules = ({ match = \"(?<model>.+)\"; action = \"remember\"; });");
    assert_refused((struct load_request){.config = "one.conf:two.conf"},
                   "quiet: one.conf:2: ", "unknown format field", "did you mean \"model\"?");
}

static void a_file_may_have_one_mebibyte(void **state) {
    (void)state;
    struct buffer file = {0};
    buffer_repeat(&file, "#", 1024 * 1024);
    assert_file_accepted(buffer_string(&file));
    buffer_append_byte(&file, '\n');
    assert_file_refused((struct invalid){buffer_string(&file), 0, "1 MiB", "split it"});
    buffer_free(&file);
}

static const char *with_rules(struct buffer *file, size_t count) {
    buffer_clear(file);
    buffer_append_string(file, "presets = [ \"alsa\" ];\nrules = (\n");
    buffer_repeat(file, "{ action = \"keep\"; },\n", count);
    buffer_append_string(file, ");");
    return buffer_string(file);
}

static void all_files_together_may_have_ten_thousand_rules(void **state) {
    (void)state;
    struct buffer file = {0};
    assert_file_accepted(with_rules(&file, 10000));
    assert_file_refused((struct invalid){with_rules(&file, 10001), 2, "10,000", "merge"});
    scratch_folder_write("one.conf", with_rules(&file, 1));
    assert_refused((struct load_request){.config = "good.conf:one.conf"},
                   "quiet: one.conf:2: ", "10,000", "merge");
    buffer_free(&file);
}

// The shim ignores `examples`, so any value may stand there.
static const char *with_nesting(struct buffer *file, size_t levels) {
    buffer_clear(file);
    buffer_append_string(file, "rules = ( { action = \"keep\";\nexamples = ");
    buffer_repeat(file, "(", levels - 2);
    buffer_repeat(file, ")", levels - 2);
    buffer_append_string(file, "; } );");
    return buffer_string(file);
}

static void brackets_may_nest_thirty_two_deep(void **state) {
    (void)state;
    struct buffer file = {0};
    assert_file_accepted(with_nesting(&file, 32));
    assert_file_refused((struct invalid){with_nesting(&file, 33), 2, "32 levels", "flatten"});
    buffer_free(&file);
}

static void quote_source(void *context, const struct load_error *load_error) {
    buffer_append(context, load_error->source);
    buffer_append_byte(context, '|');
}

static void every_error_is_reported_with_its_source(void **state) {
    (void)state;
    struct buffer sources = {0};
    assert_null(load_rules(&(struct load_request){
        .text = text_of("rules = (\r\n{ first = 1; },\r\n{ mach = 2; } );\r\nscop = 3;"),
        .report = quote_source,
        .context = &sources,
    }));
    assert_holds(&sources, "scop = 3;|{ first = 1; },|{ mach = 2; } );|");
    buffer_free(&sources);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_of_syntax),
        cmocka_unit_test(errors_in_settings),
        cmocka_unit_test(errors_in_a_rules_values),
        cmocka_unit_test(keys_that_do_not_go_together),
        cmocka_unit_test(errors_in_the_action),
        cmocka_unit_test(files_that_cannot_be_read),
        cmocka_unit_test(errors_in_variables),
        cmocka_unit_test(an_unknown_field_is_blamed_on_its_own_file),
        cmocka_unit_test(a_file_may_have_one_mebibyte),
        cmocka_unit_test(all_files_together_may_have_ten_thousand_rules),
        cmocka_unit_test(brackets_may_nest_thirty_two_deep),
        cmocka_unit_test(every_error_is_reported_with_its_source),
    };
    return cmocka_run_group_tests(tests, scratch_folder_enter, scratch_folder_leave);
}

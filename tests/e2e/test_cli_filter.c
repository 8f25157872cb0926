// quiet filter: the shim's engine over a saved log or a pipe.
#include "tests/support/e2e.h"
#include "tests/support/examples.h"

#define FILTER(...) LIST((QUIET_COMMAND), "filter", __VA_ARGS__)
#define PLAIN_FILTER LIST((QUIET_COMMAND), "filter")
#define UTF8_MARK "\xef\xbb\xbf"

static void example_gives_the_expected_output(void **state) {
    const char *folder = *state;
    const char *rules = formatted("%s/rules.conf", folder);
    const char *input = formatted("%s/input", folder);
    const char *const *env = example_environment(folder);
    Result expected = example_result(folder);

    Result from_file = run((Command){.argv = FILTER("-c", rules, input), .env = env});
    assert_same_result(from_file, expected);
    Result from_stdin =
        run((Command){.argv = FILTER("-c", rules), .env = env, .input_file = input});
    assert_same_result(from_stdin, expected);
}

static void lines_and_prompts_appear_while_the_input_is_open(void **state) {
    (void)state;
    Process *filter = start((Command){.argv = FILTER("-d", "NOISE"), .interactive = true});
    send_input(filter, "NOISE\nfirst\n");
    assert_text(await_out(filter, "first\n"), "first\n");
    send_input(filter, "Continue? ");
    await_out(filter, "Continue? ");
    send_input(filter, "yes\nNOISE\n");
    assert_output(finish(filter), "first\nContinue? yes\n", "");
}

static void block_without_its_end_appears_while_the_input_is_open(void **state) {
    (void)state;
    Process *filter =
        start((Command){.argv = PLAIN_FILTER,
                        .interactive = true,
                        .rules = "rules = ({ match = \"^BEGIN\"; block = { until = \"^END\"; }; "
                                 "action = \"drop\"; });"});
    send_input(filter, "BEGIN\nEND\nBEGIN\nmore\n");
    await_out(filter, "more\n");
    assert_output(finish(filter), "BEGIN\nmore\n", "");
}

static void logs_are_read_in_order(void **state) {
    (void)state;
    write_file("one.log", "one\nNOISE without an end");
    write_file("three.log", "three\n");
    Command command = {.argv = FILTER("one.log", "-", "three.log", "-d", "NOISE"),
                       .input = "two\n"};
    assert_output(run(command), "one\ntwo\nthree\n", "");
}

static Result filter_by_origin(const char *const *argv) {
    return run((Command){
        .argv = argv,
        .input = "a\nb\nc\n",
        .rules = "rules = ({ contains = \"a\"; stream = \"stderr\"; action = \"drop\"; },\n"
                 "         { contains = \"b\"; library = \"libb*\"; action = \"drop\"; },\n"
                 "         { contains = \"c\"; program = \"cc*\"; action = \"drop\"; });"});
}

static void options_say_where_the_log_came_from(void **state) {
    (void)state;
    assert_output(filter_by_origin(PLAIN_FILTER), "a\nb\nc\n", "");
    assert_output(filter_by_origin(FILTER("--stream", "stderr")), "b\nc\n", "");
    assert_output(filter_by_origin(FILTER("--library", "libb.so.1")), "a\nc\n", "");
    assert_output(filter_by_origin(FILTER("--program", "cc1")), "a\nb\n", "");
    assert_output(filter_by_origin(FILTER("--library", "libz.so", "--program", "ld")), "a\nb\nc\n",
                  "");
}

static void library_and_program_may_be_given_as_paths(void **state) {
    (void)state;
    Result result = filter_by_origin(FILTER("--library", "/lib/libb.so", "--program", "./cc1"));
    assert_output(result, "a\n", "");
}

static void explain_shows_verdicts_and_routes_nothing(void **state) {
    (void)state;
    Command command = {
        .argv = FILTER("--explain"),
        .input = "a\nb\nc\nd\a",
        .rules = "dropped = \"file:dropped.log\"; summary = \"stderr\";\n"
                 "rules = ({ name = \"A\"; contains = \"a\"; action = \"drop\"; },\n"
                 "  { name = \"B\"; contains = \"b\"; action = \"route\"; to = \"file:b.log\"; },\n"
                 "  { name = \"C\"; contains = \"c\"; action = \"keep\"; });"};
    assert_output(run(command), "drop  A | a\nroute B | b\nkeep  C | c\npass    | d\\x07\n", "");
    assert_false(file_exists("b.log"));
    assert_false(file_exists("dropped.log"));

    command.argv = PLAIN_FILTER;
    assert_text(run(command).out, "c\nd\a");
    assert_text(read_file("b.log"), "b\n");
    assert_text(read_file("dropped.log"), "a\n");
}

static void explain_says_why_rules_for_an_origin_are_idle(void **state) {
    (void)state;
    Result unnamed = filter_by_origin(FILTER("--explain"));
    assert_has(unnamed.err, "--library NAME");
    assert_has(unnamed.err, "--program NAME");
    Result named = filter_by_origin(FILTER("--explain", "--library", "x", "--program", "y"));
    assert_text(named.err, "");
}

static void binary_input_is_left_alone(void **state) {
    (void)state;
    const Bytes archive = BYTES("name\0\1\2\nNOISE\n");
    Result result = run((Command){.argv = FILTER("-d", "NOISE", write_file_bytes("a", archive))});
    assert_exited(result, 0);
    assert_bytes(result.out, archive);
}

static void error_copies_the_input(void **state) {
    (void)state;
    Result result = run((Command){.argv = FILTER("-d", "NOISE"),
                                  .input = "NOISE\nkept",
                                  .rules = "rules = ({ contains = \"x\"; action = \"dorp\"; });"});
    assert_exited(result, 1);
    assert_text(result.out, "NOISE\nkept");
    assert_has(result.err, "rules.conf:1: error: ");
}

static void byte_order_mark_does_not_hide_the_first_line(void **state) {
    (void)state;
    Command command = {.argv = FILTER("-d", "^NOISE$"), .input = UTF8_MARK "NOISE\r\nkept\r\n"};
    assert_output(run(command), UTF8_MARK "kept\r\n", "");
}

static void utf16_is_copied_with_advice(void **state) {
    (void)state;
    const Bytes log = BYTES("\xff\xfeN\0\n\0k\0\n\0");
    Result result = run((Command){.argv = FILTER("-d", "N", write_file_bytes("log", log))});
    assert_bytes(result.out, log);
    assert_has(result.err, "iconv -f UTF-16");
}

static void missing_log_does_not_stop_the_others(void **state) {
    (void)state;
    Result result = run((Command){.argv = FILTER("gone.log", ".", write_file("log", "kept\n"))});
    assert_exited(result, 1);
    assert_text(result.out, "kept\n");
    assert_has(result.err, "cannot read gone.log: No such file or directory");
    assert_has(result.err, "cannot read .: Is a directory");
}

static void full_disk_is_an_error(void **state) {
    (void)state;
    const char *const options[] = {"", "--explain"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const char *shell = formatted("yes | '" QUIET_COMMAND "' filter %s >/dev/full", options[i]);
        Result result = run((Command){.shell = shell});
        assert_exited(result, 1);
        assert_text(result.err, "quiet: error: cannot write to stdout: No space left on device\n");
    }
}

static void environment_still_applies(void **state) {
    (void)state;
    Command command = {.argv = FILTER("-d", "NOISE"), .input = "NOISE\nkept\n"};
    command.env = LIST("QUIET_OFF=1");
    assert_output(run(command), "NOISE\nkept\n", "");
    command.env = LIST("QUIET_SHOW=QUIET_*");
    assert_output(run(command), "NOISE\nkept\n", "");
    command.env = LIST("QUIET_SHOW=other", "QUIET_DROP=kept");
    assert_output(run(command), "kept\n", "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(lines_and_prompts_appear_while_the_input_is_open),
        E2E_TEST(block_without_its_end_appears_while_the_input_is_open),
        E2E_TEST(logs_are_read_in_order),
        E2E_TEST(options_say_where_the_log_came_from),
        E2E_TEST(library_and_program_may_be_given_as_paths),
        E2E_TEST(explain_shows_verdicts_and_routes_nothing),
        E2E_TEST(explain_says_why_rules_for_an_origin_are_idle),
        E2E_TEST(binary_input_is_left_alone),
        E2E_TEST(error_copies_the_input),
        E2E_TEST(byte_order_mark_does_not_hide_the_first_line),
        E2E_TEST(utf16_is_copied_with_advice),
        E2E_TEST(missing_log_does_not_stop_the_others),
        E2E_TEST(full_disk_is_an_error),
        E2E_TEST(environment_still_applies),
    };
    return run_on_every_example(example_gives_the_expected_output) +
           cmocka_run_group_tests(tests, NULL, NULL);
}

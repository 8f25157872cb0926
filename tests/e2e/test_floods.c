// `by`, its notices, and the preset `floods`.
#include "tests/support/baseline.h"
#include "tests/support/e2e.h"
#include "tests/support/ways.h"

#define ONCE(keys) "rules = ({ name = \"r\"; first = 1; " keys " });"
#define ONCE_BY_SHAPE ONCE("action = \"keep\"; by = \"shape\";")
#define QUIET_IN_SHELL "'" QUIET_COMMAND "'"

static void lines_that_differ_in_numbers_have_one_shape(void **state) {
    (void)state;
    const char *const pairs[][2] = {
        {"frame 7 late", "frame 123456 late"},
        {"loss -0.25", "loss 1.5e+10"},
        {"step   9: 12ms", "step 100: 3.5ms"},
        {"at 0x7f3a5c00", "at 0xdead"},
        {"id 3fa9c2e1", "id deadbeef"},
        {"from 10.0.0.7:80", "from 192.168.1.20:8080"},
        {"from fe80::1", "from 2001:db8::ff00:42"},
        {"2026-03-02T10:15:42.123Z up", "2027-12-31T23:59:59.999Z up"},
        {"job 123e4567-e89b-12d3-a456-426614174000", "job f47ac10b-58cc-4372-a567-0e02b2c3d479"},
        {"worker7 stalled", "\033[31mworker12 stalled\033[0m"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        const char *input = formatted("%s\n%s\n", pairs[i][0], pairs[i][1]);
        Result result =
            filter_by(BY_FILTER, NULL, (Command){.rules = ONCE_BY_SHAPE, .input = input});
        assert_has(result.out, formatted("%s\nquiet: r: 1 more like: ", pairs[i][0]));
    }
}

static void words_tell_shapes_apart(void **state) {
    (void)state;
    const char *lines = "file added\nfile faded\nread 5 failed\nwrite 5 failed\nread 5 failed!\n"
                        "read failed\n\xc3\xa9 1\n\xc3\xa8 1\n";
    assert_every_way(ONCE_BY_SHAPE, lines, lines, "");
}

static void each_key_gets_its_notice_at_exit(void **state) {
    (void)state;
    assert_every_way(ONCE_BY_SHAPE, "a 1\nb 1\na 2\nrare\nb 2\na 3\n",
                     "a 1\nb 1\nrare\nquiet: r: 2 more like: a 2\nquiet: r: 1 more like: b 2\n",
                     "");
}

static void first_without_by_stays_silent(void **state) {
    (void)state;
    assert_every_way(ONCE("action = \"keep\";"), "a\nb\n", "a\n", "");
}

static void template_makes_the_key(void **state) {
    (void)state;
    assert_every_way(ONCE("match = \"^(?<gpu>gpu\\d)\"; action = \"keep\"; by = \"{gpu}\";"),
                     "gpu0 hot\ngpu1 hot\ngpu0 cold\n",
                     "gpu0 hot\ngpu1 hot\nquiet: r: 1 more like: gpu0 cold\n", "");
}

static void library_makes_the_key(void **state) {
    (void)state;
    const char *library = build_library("rules/printer.c", "libprinter.so.1", "-O0 ");
    Command command = {.argv = LIST(build_host("rules/script.c", "-O0"),
                                    formatted("load:%s", library), "print:a", "print_by_stdio:b",
                                    "print_by_stdio:c", "print_by_stdio:d"),
                       .rules = ONCE("action = \"keep\"; by = \"{library}\";"
                                     "format = \"{library}: {message}\";")};
    assert_output(run_with_shim(command),
                  "script: a\nlibprinter.so.1: b\nlibprinter.so.1: quiet: r: 2 more like: c\n", "");
}

static void notice_goes_where_the_rules_messages_go_in_their_format(void **state) {
    (void)state;
    assert_every_way(ONCE("match = \"^(?<word>.)\"; action = \"route\"; to = \"stderr\";"
                          "by = \"shape\"; format = \"[{word}] {message}\";"),
                     "a 1\na 2\n", "", "[a] a 1\n[a] quiet: r: 1 more like: a 2\n");
    assert_every_way(ONCE("action = \"keep\"; by = \"shape\"; format = \"{rule}\";"), "a 1\na 2\n",
                     "r\nquiet: r: 1 more like: a 2\n", "");
    Command command = {.rules = ONCE("action = \"keep\"; by = \"shape\"; format = \"json\";"),
                       .input = "\"1\"\n\"2\"\n"};
    for (Way way = BY_SHIM; way < WAY_COUNT; way++) {
        assert_matches(filter_by(way, NULL, command).out,
                       "\n\\{\"time[^\n]*\"message\":\"quiet: r: 1 more like: \\\\\"2\\\\\"\"}\n$");
    }
}

static void notice_starts_a_line_of_its_own(void **state) {
    (void)state;
    assert_every_way(ONCE_BY_SHAPE, "a 1\na 2\nunfinished",
                     "a 1\nunfinished\nquiet: r: 1 more like: a 2\n", "");
}

static void notice_quotes_only_the_start_of_a_long_line(void **state) {
    (void)state;
    const char *line = formatted("%s\n", repeated("x", 5000));
    assert_every_way(ONCE_BY_SHAPE, repeated(line, 2),
                     formatted("%squiet: r: 1 more like: %s...\n", line, repeated("x", 400)), "");
}

static void notice_comes_when_the_window_has_closed(void **state) {
    (void)state;
    const char *const *const ways[] = {LIST((QUIET_COMMAND), "run", "cat"),
                                       LIST((QUIET_COMMAND), "run", "--relay", "cat"),
                                       LIST((QUIET_COMMAND), "filter")};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        Process *process = start((Command){
            .argv = ways[i],
            .rules = ONCE("action = \"keep\"; by = \"shape\"; per = 0.3;"),
            .interactive = true,
        });
        send_input(process, "a 1\na 2\na 3\n");
        await_out(process, "a 1\n");
        read_for(process, 400);
        send_input(process, "a 4\n");
        await_out(process, "a 4\n");
        assert_output(finish(process), "a 1\nquiet: r: 2 more like: a 2\na 4\n", "");
    }
}

static void forked_child_does_not_tell_of_its_parents_lines(void **state) {
    (void)state;
    Command command = {
        .argv = LIST(build_host("rules/script.c", "-O0"), "print:a 1\na 2", "print_in_child:b"),
        .rules = ONCE_BY_SHAPE};
    assert_output(run_with_shim(command), "a 1\nb\nquiet: r: 1 more like: a 2\n", "");
}

static void explain_shows_the_notice(void **state) {
    (void)state;
    Command command = {.rules = ONCE_BY_SHAPE, .input = "a 1\na 2\n"};
    assert_output(filter_by(BY_FILTER, LIST("--explain"), command),
                  "keep  r | a 1\ndrop  r | a 2\nnote  r | quiet: r: 1 more like: a 2\n", "");
}

static Result flood(const char *count, const char *times) {
    Command command = {.argv = LIST(build_host("rules/flood.c", "-O2"), count, times),
                       .rules = ONCE_BY_SHAPE};
    return run_with_shim(command);
}

static void forgotten_keys_are_told_of_and_a_steady_one_is_kept(void **state) {
    (void)state;
    const Bytes out = flood("20000", "3").out;
    assert_int_equal(count_text(out, "quiet: r: 2 more like: key"), 20000);
    assert_int_equal(count_text(lines_without(out, "more like"), "key"), 20000);
    assert_text(lines_with(flood("20000", "1").out, "steady"),
                "steady\nquiet: r: 199 more like: steady\n");
}

static void memory_does_not_grow_with_the_keys(void **state) {
    (void)state;
    const long few = flood("10", "2").peak_kilobytes;
    assert_in_range(flood("300000", "2").peak_kilobytes, 0, few + 3000);
}

static void preset_cuts_a_flood_and_passes_a_rare_line(void **state) {
    (void)state;
    write_file("log", formatted("%sdisk on fire\n%s", numbered_lines("late", 30000).data,
                                numbered_lines("late", 10000).data));
    const char *const scripts[] = {
        QUIET_IN_SHELL " run -p floods awk '{ print >\"/dev/stderr\" }' log 2>&1",
        QUIET_IN_SHELL " run -p floods --relay sh -c 'cat log >&2' 2>&1",
        QUIET_IN_SHELL " filter -p floods --stream stderr log",
    };
    const char *expected = formatted("%sdisk on fire\nquiet: floods: 38000 more like: late 2000\n",
                                     numbered_lines("late", 2000).data);
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        assert_output(run((Command){.shell = scripts[i]}), expected, "");
    }
}

static void preset_leaves_stdout_alone(void **state) {
    (void)state;
    const char *data = numbered_lines("row", 10000).data;
    for (Way way = BY_SHIM; way < WAY_COUNT; way++) {
        assert_output(filter_by(way, LIST("-p", "floods"), (Command){.input = data}), data, "");
    }
}

static void preset_does_not_shield_lines_from_later_ones(void **state) {
    (void)state;
    Command command = {.input = "libpng warning: iCCP: known incorrect sRGB profile\nkept\n"};
    assert_output(
        filter_by(BY_FILTER, LIST("-p", "floods", "-p", "libpng", "--stream", "stderr"), command),
        "kept\n", "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(lines_that_differ_in_numbers_have_one_shape),
        E2E_TEST(words_tell_shapes_apart),
        E2E_TEST(each_key_gets_its_notice_at_exit),
        E2E_TEST(first_without_by_stays_silent),
        E2E_TEST(template_makes_the_key),
        E2E_TEST(library_makes_the_key),
        E2E_TEST(notice_goes_where_the_rules_messages_go_in_their_format),
        E2E_TEST(notice_starts_a_line_of_its_own),
        E2E_TEST(notice_quotes_only_the_start_of_a_long_line),
        E2E_TEST(notice_comes_when_the_window_has_closed),
        E2E_TEST(forked_child_does_not_tell_of_its_parents_lines),
        E2E_TEST(explain_shows_the_notice),
        E2E_TEST(forgotten_keys_are_told_of_and_a_steady_one_is_kept),
        E2E_TEST(memory_does_not_grow_with_the_keys),
        E2E_TEST(preset_cuts_a_flood_and_passes_a_rare_line),
        E2E_TEST(preset_leaves_stdout_alone),
        E2E_TEST(preset_does_not_shield_lines_from_later_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

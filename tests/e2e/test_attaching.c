// Whatever way the library comes in, and however other code is bound to libc, the hooks are found.
#include <stdio.h>
#include <stdlib.h>

#include "tests/e2e/api_ways.h"

#define HOST "api/attaching.c"

enum {
    LINES_A_CALL = 5, // of vendor.c
    PRINTERS = 8
};

static const char *vendor(const char *name, const char *flags) {
    return copy_of(build_library("api/vendor.c", "libvendor.so", flags), name);
}

static const char *printed(const char *line) {
    return repeated(formatted("%s\n", line), LINES_A_CALL);
}

static void assert_filtered_between(Way way, const char *host, const char *flags,
                                    const char *variable) {
    const Result result = run_in(way,
                                 LIST(host, "before_and_after", vendor("used.so", flags),
                                      vendor("unused.so", flags), vendor("later.so", flags)),
                                 variable);
    assert_output(result,
                  formatted("%snoise in the buffer\n%s%s", printed("noise before"), printed("kept"),
                            printed("noise after")),
                  "");
}

static void rules_reach_earlier_and_later_libraries(void **state) {
    const Way way = *(const Way *)*state;
    static const char *const BINDINGS[] = {"-Wl,-z,lazy,-z,norelro", "-Wl,-z,now,-z,relro",
                                           "-fno-plt", "-Wl,--hash-style=sysv"};
    for (size_t i = 0; i < COUNT_OF(BINDINGS); i++) {
        assert_filtered_between(way, host_for(way, HOST), BINDINGS[i], NULL);
    }
    assert_filtered_between(way, host_for(way, HOST), "-Wl,-z,now", "DEEPBIND=1");
}

static void program_may_be_bound_in_any_way(void **state) {
    (void)state;
    assert_filtered_between(OPENED, build_host(HOST, "-no-pie -fno-pic -ldl"), NULL, NULL);
    assert_filtered_between(OPENED, build_host(HOST, "-fno-plt -Wl,-z,now -ldl"), NULL, NULL);
}

static void preload_sees_deepbind_plugins(void **state) {
    (void)state;
    const Result result =
        run((Command){.argv = LIST(host_for(OPENED, HOST), "load_and_print", vendor("v.so", NULL)),
                      .shim = true,
                      .env = LIST("DEEPBIND=1", "GREETING=noise", "QUIET_DROP=^noise")});
    assert_output(result, printed("kept *"), "");
}

static void dlopen_still_searches_its_callers_path(void **state) {
    (void)state;
    const char *host = build_host(HOST, "-Wl,--enable-new-dtags,-rpath,'$ORIGIN/plugins' -ldl");
    vendor("plugins/libplugin.so", NULL);
    assert_exited(run((Command){.argv = LIST("cp", host, "host")}), 0);
    const char *const *argv = LIST("./host", "start_and_print", "libplugin.so");
    assert_output(run_in(PRELOADED, argv, NULL), printed("kept *"), "");
    assert_output(run_in(PRELOADED, argv, "DEEPBIND=1"), printed("kept *"), "");
    assert_output(run_in(OPENED, argv, NULL), printed("kept *"), "");
}

static void another_interposer_keeps_its_turn(void **state) {
    (void)state;
    const char *const *argv = LIST(host_for(OPENED, HOST), "start_and_print", vendor("v.so", NULL));
    const char *expected = formatted("%skept #\n", repeated("kept *\n", LINES_A_CALL - 1));
    static const char *const HASHES[] = {"-ldl", "-Wl,--hash-style=sysv -ldl"};
    for (size_t i = 0; i < COUNT_OF(HASHES); i++) {
        const char *other = build_library("api/interposer.c", "libinterposer.so", HASHES[i]);
        const char *const preloads[] = {other, formatted("%s:%s", other, LIBQUIET),
                                        formatted("%s:%s", LIBQUIET, other)};
        for (size_t j = 0; j < COUNT_OF(preloads); j++) {
            const Result result = run_in(OPENED, argv, formatted("LD_PRELOAD=%s", preloads[j]));
            assert_output(result, expected, "");
        }
    }
}

static void two_preloaded_copies_filter_a_line_once(void **state) {
    (void)state;
    const Result result = run((Command){
        .argv = LIST(host_for(OPENED, HOST), "load_and_print", vendor("v.so", NULL)),
        .rules = "rules = ({ action = \"keep\"; format = \"<{message}>\"; });",
        .env = LIST(formatted("LD_PRELOAD=%s:%s", LIBQUIET, copy_of(LIBQUIET, "copy.so")))});
    assert_output(result, formatted("%s%s", printed("<noise>"), printed("<kept *>")), "");
}

static void copy_without_the_calls_is_named_as_the_obstacle(void **state) {
    (void)state;
    const char *old = build_library("api/static_tls.c", "libquiet.so", "-Wl,-soname,libquiet.so");
    const Result result = run_in(OPENED, LIST(host_for(OPENED, HOST), "start_and_print"),
                                 formatted("LD_PRELOAD=%s", old));
    assert_exited(result, 1);
    assert_has(result.err, "upgrade it");
}

static void opens_when_static_tls_is_used_up(void **state) {
    (void)state;
    const char *argv[200] = {host_for(OPENED, HOST), "without_static_tls", vendor("v.so", NULL)};
    size_t count = 3;
    for (int size = 256; size > 0; size /= 16) {
        const char *library =
            build_library("api/static_tls.c", "libtls.so", formatted("-DSIZE=%d", size));
        for (int i = 0; i < 32; i++) {
            argv[count++] = copy_of(library, formatted("tls-%d-%d.so", size, i));
        }
    }
    assert_output(run_in(OPENED, argv, NULL), formatted("%skept 2.5\n", printed("kept *")), "");
}

static void attaches_while_threads_load_libraries(void **state) {
    (void)state;
    const char *const *argv =
        LIST(host_for(OPENED, HOST), "while_loading", vendor("1.so", NULL), vendor("2.so", NULL),
             vendor("3.so", "-fno-plt"), vendor("4.so", "-Wl,-z,now,-z,relro"));
    for (int i = 0; i < 40; i++) {
        assert_output(run_in(OPENED, argv, NULL), "kept\n", "");
    }
}

static void threads_may_attach_at_once(void **state) {
    (void)state;
    const char *const *argv = LIST(host_for(OPENED, HOST), "all_at_once");
    for (int i = 0; i < 40; i++) {
        assert_output(run_in(OPENED, argv, NULL), repeated("kept\n", 4), "");
    }
}

// Returns how many threads gave their total.
static size_t check_numbered_lines(Bytes output) {
    long next[PRINTERS] = {0};
    const Lines lines = split_lines(lines_without(output, "growth "));
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.line[i];
        if (strcmp(line, "noise") != 0) {
            const char *word = *line == 't' ? "total" : "line";
            const long thread = labs(strtol(line + strcspn(line, " "), NULL, 10)) % PRINTERS;
            char expected[64];
            snprintf(expected, sizeof expected, "%s %ld %ld", word, thread, next[thread]++);
            assert_string_equal(line, expected);
        }
    }
    return count_text(output, "total ");
}

static void switching_loses_no_line_and_no_memory(void **state) {
    const Way way = *(const Way *)*state;
    const Result result = run_in(way, LIST(host_for(way, HOST), "switching"), NULL);
    assert_exited(result, 0);
    assert_int_equal(check_numbered_lines(result.out) + check_numbered_lines(result.err), PRINTERS);
    const long growth =
        strtol(lines_with(result.out, "growth ").data + strlen("growth "), NULL, 10);
    assert_true(growth < 512 * 1024);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        EVERY_WAY(rules_reach_earlier_and_later_libraries),
        E2E_TEST(program_may_be_bound_in_any_way),
        E2E_TEST(preload_sees_deepbind_plugins),
        E2E_TEST(dlopen_still_searches_its_callers_path),
        E2E_TEST(another_interposer_keeps_its_turn),
        E2E_TEST(two_preloaded_copies_filter_a_line_once),
        E2E_TEST(copy_without_the_calls_is_named_as_the_obstacle),
        E2E_TEST(opens_when_static_tls_is_used_up),
        E2E_TEST(attaches_while_threads_load_libraries),
        E2E_TEST(threads_may_attach_at_once),
        WAY_TEST(switching_loses_no_line_and_no_memory, OPENED),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// Text is reordered only to make a line whole, and then lines are whole however they are printed.
#include <stdio.h>

#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

static const char *host(void) {
    return build_host("output/turns.cpp", "-O2");
}

static void threads_that_send_frames_keep_their_order(void **state) {
    (void)state;
    const char *const ways[] = {"one_write", "two_writes", "cout", "printf"};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        Observation seen =
            assert_only_noise_is_lost((Command){.argv = LIST(host(), "frames", ways[i])});
        assert_int_equal(count_text(seen.result.out, "}Content-Length"), 39);
    }
}

static void threads_that_write_one_text_keep_their_order(void **state) {
    (void)state;
    const char *const counts[] = {"9", "3000"};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        Observation seen =
            assert_only_noise_is_lost((Command){.argv = LIST(host(), "numbers", counts[i])});
        assert_has(seen.result.out, "0,1,2,3,4,5,6,7,8,");
    }
}

static void without_whole_lines_threads_are_never_untangled(void **state) {
    (void)state;
    Command command = {.argv = LIST(host(), "buffered_numbers"), .rules = DROP_NOISE_ANYWHERE};
    assert_has(run_with_shim(command).out, "3,7,11\n");
    command.rules = "whole_lines = false;" DROP_NOISE_ANYWHERE;
    assert_text(assert_only_noise_is_lost(command).result.out, "0,1,2,3,4,5,6,7,8,9,10,11\n");
}

static void thread_pool_of_node_keeps_its_order(void **state) {
    (void)state;
    const char *script =
        "const out = fs.createWriteStream(null, {fd: 1}); let i = 0;"
        "(function next() { i < 5000 ? out.write(`${i++},`, next) : out.end('\\n') })()";
    Command command = {.argv = LIST("node", "-e", script)};
    Result baseline = run_without_shim(command);
    assert_has(baseline.out, "4998,4999,\n");
    assert_same_result(run_with_shim(command), baseline);
}

static void clangd_keeps_its_protocol(void **state) {
    (void)state;
    Result result =
        run((Command){.argv = LIST("python3", SOURCE_DIR "/tests/hosts/output/lsp_client.py", "env",
                                   "LD_PRELOAD=" LIBQUIET, "clangd")});
    assert_output(result, "13 requests\nall answered\n", "");
}

static void assert_whole_lines(Bytes output, size_t count) {
    Lines lines = split_lines(output);
    for (size_t i = 0; i < lines.count; i++) {
        int end = 0;
        sscanf(lines.line[i], "%*[a-z] %*u end%n", &end);
        if (end == 0 || lines.line[i][end] != '\0') {
            fail_test("a torn line: %s", lines.line[i]);
        }
    }
    assert_int_equal(lines.count, count);
}

// Load could part a line's pieces by more than the default hold.
static void short_threads_that_mix_their_calls_tear_no_line(void **state) {
    (void)state;
    const Channel channels[] = {TO_PIPE, TO_FILE};
    for (size_t i = 0; i < COUNT_OF(channels); i++) {
        Result result = run_with_shim((Command){.argv = LIST(host(), "short_threads"),
                                                .rules = LONG_HOLD DROP_NOISE_ANYWHERE,
                                                .out = channels[i]});
        assert_whole_lines(result.out, (size_t)250 * 8 * 3);
    }
}

static void threads_that_flush_only_the_start_of_a_line_tear_none_as_they_end(void **state) {
    (void)state;
    Command command = {.argv = LIST(host(), "flushed_starts"),
                       .rules = LONG_HOLD DROP_NOISE_ANYWHERE};
    assert_whole_lines(run_with_shim(command).out, 4);
}

static void line_stays_whole_when_the_last_other_thread_has_just_ended(void **state) {
    (void)state;
    Command command = {.argv = LIST(host(), "outlive_the_other"),
                       .rules = LONG_HOLD DROP_NOISE_ANYWHERE};
    assert_whole_lines(run_with_shim(command).out, 2);
}

static void noise_printed_inline_under_flockfile_never_leaks(void **state) {
    (void)state;
    Command command = {.argv = LIST(host(), "inline"), .rules = DROP_NOISE_ANYWHERE};
    assert_whole_lines(run_with_shim(command).out, (size_t)8 * 1000);
}

// The anchored rule is out at a line's first letter, which must not release it.
static void processes_that_share_a_log_tear_no_line(void **state) {
    (void)state;
    const char *worker = formatted("LD_PRELOAD=$LIBQUIET '%s' worker >/dev/null", host());
    const char *const scripts[] = {
        formatted("LD_PRELOAD=$LIBQUIET '%s' forked_workers", host()),
        formatted("for i in 1 2 3 4 5 6; do %s & done; wait", worker),
        formatted("for i in 1 2 3 4 5 6; do %s 2>>log & done; wait; cat log >&2", worker),
    };
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        Result result = run((Command){.shell = scripts[i], .rules = LONG_HOLD DROP_NOISE_AT_START});
        assert_whole_lines(result.err, (size_t)6 * 300);
    }
}

// dash starts a program through vfork.
static void text_that_a_child_of_vfork_releases_follows_its_route(void **state) {
    (void)state;
    Result result =
        run_with_shim((Command){.argv = LIST("dash", "-c", "printf .; sleep 0; echo {}"),
                                .env = LIST("QUIET_CONFIG=@json-stdout")});
    assert_output(result, "{}\n", ".\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(threads_that_send_frames_keep_their_order),
        E2E_TEST(threads_that_write_one_text_keep_their_order),
        E2E_TEST(without_whole_lines_threads_are_never_untangled),
        E2E_TEST(thread_pool_of_node_keeps_its_order),
        E2E_TEST(clangd_keeps_its_protocol),
        E2E_TEST(short_threads_that_mix_their_calls_tear_no_line),
        E2E_TEST(threads_that_flush_only_the_start_of_a_line_tear_none_as_they_end),
        E2E_TEST(line_stays_whole_when_the_last_other_thread_has_just_ended),
        E2E_TEST(noise_printed_inline_under_flockfile_never_leaks),
        E2E_TEST(processes_that_share_a_log_tear_no_line),
        E2E_TEST(text_that_a_child_of_vfork_releases_follows_its_route),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

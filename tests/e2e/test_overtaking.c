// Nothing overtakes held text: not a seek, a read, a truncation, nor a writer that is not filtered.
#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

static Command playing(const char *const *steps) {
    const char *host = build_host("safety/overtaking.c", "-O2");
    return (Command){.argv = joined(LIST(host, "write:NOISE\n", "stream:stderr"), steps)};
}

static void assert_file_ends_up_the_same(const char *mode, const char *print, const char *move) {
    Observation seen = assert_only_noise_is_lost(
        playing(LIST(formatted("reopen:%s", mode), print, move, "stdio:ftell", "flushed:CD\n",
                     "stdio:from_end", print, "note_log")));
    assert_exited(seen.result, 0);
    assert_has(seen.notes, "at ");
}

static void file_may_be_opened_and_moved_through_in_any_way(void **state) {
    (void)state;
    const char *const modes[] = {"w", "w+", "r+", "a", "a+"};
    const char *const prints[] = {"flushed:ABCDE", "write:ABCDE", "flush_long_text"};
    const char *const moves[] = {
        "stdio:rewind",        "stdio:fgets",       "stdio:fsetpos",         "stdio:ftell",
        "stdio:from_end",      "stdio:from_here",   "descriptor:read",       "descriptor:readv",
        "descriptor:pread",    "descriptor:pwrite", "descriptor:ftruncate",  "descriptor:fallocate",
        "descriptor:truncate", "descriptor:append", "descriptor:open_again", "descriptor:lseek"};
    for (size_t mode = 0; mode < COUNT_OF(modes); mode++) {
        for (size_t print = 0; print < COUNT_OF(prints); print++) {
            for (size_t move = 0; move < COUNT_OF(moves); move++) {
                assert_file_ends_up_the_same(modes[mode], prints[print], moves[move]);
            }
        }
    }
}

static void text_fits_a_buffer_that_reading_has_nearly_used_up(void **state) {
    (void)state;
    const char *piece = formatted("fputs:%s", repeated("b", 299));
    Observation seen = assert_only_noise_is_lost(
        playing(LIST("reopen:a+", "stdio:from_end", piece, piece, "note_log")));
    assert_has(seen.notes, repeated("b", 598));
}

static void wide_text_can_be_read_back(void **state) {
    (void)state;
    assert_has(assert_only_noise_is_lost(playing(LIST("reopen:w+", "read_wide_text_back"))).notes,
               "read hello");
}

static void inline_text_after_a_purge_is_filtered_whole(void **state) {
    (void)state;
    Observation seen = assert_only_noise_is_lost(playing(LIST(
        "stream:stdout", "fputs:discard\n", "purge", "inline:this is NOISE\n", "fputs:end\n")));
    assert_text(seen.result.out, "end\n");
}

static void libcs_own_writers_keep_their_turn(void **state) {
    (void)state;
    assert_has(assert_only_noise_is_lost(playing(LIST("print_by_libc"))).result.err, "copy: file");
}

static void perror_leaves_a_buffered_stderr_unflushed(void **state) {
    (void)state;
    Observation seen = assert_only_noise_is_lost(playing(
        LIST("buffering:full", "fputs:first\n", "perror:second", "write:third\n", "_exit")));
    assert_text(seen.result.err, "third\n");
}

static void unflushed_text_stays_in_a_line_buffer_while_other_text_is_held(void **state) {
    (void)state;
    Observation seen =
        assert_only_noise_is_lost(playing(LIST("fputs:held", "stream:stdout", "buffering:line",
                                               "fprintf:unflushed", "write:b\n", "_exit")));
    assert_text(seen.result.out, "b\n");
}

static void socket_gets_everything_in_order_before_it_is_shut_down(void **state) {
    (void)state;
    assert_text(assert_only_noise_is_lost(playing(LIST("talk_on_socket"))).notes, "ab\ncd\n{}\n");
}

static void text_buffered_while_stdout_was_captured_is_filtered_when_it_leaves(void **state) {
    (void)state;
    Observation seen = assert_only_noise_is_lost(
        playing(LIST("stream:stdout", "while_captured:NOISE\nkept\n", "write:done\n")));
    assert_text(seen.result.out, "done\nkept\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(file_may_be_opened_and_moved_through_in_any_way),
        E2E_TEST(text_fits_a_buffer_that_reading_has_nearly_used_up),
        E2E_TEST(wide_text_can_be_read_back),
        E2E_TEST(inline_text_after_a_purge_is_filtered_whole),
        E2E_TEST(libcs_own_writers_keep_their_turn),
        E2E_TEST(perror_leaves_a_buffered_stderr_unflushed),
        E2E_TEST(unflushed_text_stays_in_a_line_buffer_while_other_text_is_held),
        E2E_TEST(socket_gets_everything_in_order_before_it_is_shut_down),
        E2E_TEST(text_buffered_while_stdout_was_captured_is_filtered_when_it_leaves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

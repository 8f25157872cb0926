// Errors stay errors, and calls that succeed return what they would and leave errno alone.
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

static const char *const calls[] = {"try_write",   "try_writev", "try_dprintf", "try_fputs",
                                    "try_fprintf", "try_fwrite", "try_fputc"};

// The steps break one stream, so the noise that every run needs goes to the other. With this scope
// a stdout that the host replaces is still watched.
static Command playing_on(const char *stream, const char *const *steps) {
    const char *other = strcmp(stream, "stdout") == 0 ? "stream:stderr" : "stream:stdout";
    const char *const *opening = LIST(build_host("safety/errors.c", "-O0 -fno-builtin"), other,
                                      "write:NOISE\n", formatted("stream:%s", stream));
    return (Command){.argv = joined(opening, steps),
                     .rules = "scope = \"all\";" DROP_NOISE_ANYWHERE};
}

static void assert_every_call_fails_with(const char *error, const char *text) {
    const char *const streams[] = {"stdout", "stderr"};
    for (size_t stream = 0; stream < COUNT_OF(streams); stream++) {
        for (size_t call = 0; call < COUNT_OF(calls); call++) {
            // Buffering comes first, because glibc's own look at the descriptor may set errno.
            const char *buffering = stream == 0 ? "buffering:full" : "buffering:none";
            const char *const *steps =
                LIST("ignore_sigpipe", buffering, formatted("fail_with:%s", error),
                     formatted("%s:%s", calls[call], text), "try_flush");
            assert_has(assert_only_noise_is_lost(playing_on(streams[stream], steps)).notes, error);
        }
    }
}

static void full_device_fails_a_line(void **state) {
    (void)state;
    assert_every_call_fails_with("ENOSPC", "line\n");
}

static void full_device_fails_an_unfinished_line_at_once(void **state) {
    (void)state;
    assert_every_call_fails_with("ENOSPC", "piece");
}

static void closed_descriptor_fails(void **state) {
    (void)state;
    assert_every_call_fails_with("EBADF", "line\n");
    assert_every_call_fails_with("EBADF", "piece");
}

static void broken_pipe_fails_a_line_and_a_piece_of_one(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(calls) * 2; i++) {
        const char *step = formatted("%s:%s", calls[i / 2], i % 2 == 0 ? "line\n" : "piece");
        const char *const *steps = LIST("ignore_sigpipe", "fail_with:EPIPE", step, "try_flush");
        assert_has(assert_only_noise_is_lost(playing_on("stderr", steps)).notes, "EPIPE");
    }
}

static void broken_pipe_raises_sigpipe(void **state) {
    (void)state;
    const char *const ways[] = {"try_write:line\n", "flushed:line\n", "fputs:line\n",
                                "try_write:piece", "fputs:piece"};
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        Command command = playing_on("stdout", LIST("fail_with:EPIPE", ways[way]));
        assert_killed(run_without_shim(command), SIGPIPE);
        assert_killed(run_with_shim(command), SIGPIPE);
    }
}

static Bytes notes_with_a_pipe(const char *hold, const char *const *steps) {
    Command command =
        playing_on("stdout", joined(LIST("ignore_sigpipe", "pipe_with_reader"), steps));
    command.rules = formatted("scope = \"all\"; %s" DROP_NOISE_ANYWHERE, hold);
    command.shim = true;
    Observation seen = observe(command);
    assert_output(seen.result, "", "");
    return seen.notes;
}

static void error_on_held_text_is_reported_by_the_end_of_its_line(void **state) {
    (void)state;
    assert_has(notes_with_a_pipe(LONG_HOLD, LIST("try_write:held", "lose_reader", "try_write:\n")),
               "write -1, EPIPE");
}

static void error_on_held_text_is_reported_by_fclose(void **state) {
    (void)state;
    assert_has(notes_with_a_pipe(LONG_HOLD, LIST("flushed:held", "lose_reader", "try_fclose")),
               "fclose -1, EPIPE");
    assert_has(notes_with_a_pipe(LONG_HOLD, LIST("fputs:held", "lose_reader", "try_fclose")),
               "fclose -1, EPIPE");
}

// Neither later call has anything of its own to write that could fail.
static void error_that_the_timer_met_is_reported_by_a_later_call(void **state) {
    (void)state;
    assert_has(notes_with_a_pipe(
                   "", LIST("try_write:held", "lose_reader", "wait_until_alone", "try_write:more")),
               "write -1, EPIPE");
    assert_has(notes_with_a_pipe(
                   "", LIST("flushed:held", "lose_reader", "wait_until_alone", "try_fclose")),
               "fclose -1, EPIPE");
}

static void dropped_and_held_text_counts_as_written(void **state) {
    (void)state;
    const char *const texts[] = {"NOISE\n", "kept\nNOISE\nkept\n", "held"};
    for (size_t call = 0; call < COUNT_OF(calls); call++) {
        for (size_t text = 0; text < COUNT_OF(texts); text++) {
            const char *step = formatted("%s:%s", calls[call], texts[text]);
            assert_only_noise_is_lost(playing_on("stdout", LIST(step, "try_flush", "try_fclose")));
            assert_only_noise_is_lost(playing_on("stderr", LIST(step, "try_flush", "try_fclose")));
        }
    }
}

static void odd_arguments_get_the_usual_answers(void **state) {
    (void)state;
    assert_only_noise_is_lost(playing_on("stdout", LIST("write:held", "try_odd_arguments")));
}

static void file_that_fills_up_takes_a_short_write_and_then_none(void **state) {
    (void)state;
    Command command = playing_on(
        "stdout", LIST("limit_file_size:1005", "try_long_write:2000", "try_write:more\n"));
    command.out = TO_FILE;
    Observation seen = assert_only_noise_is_lost(command);
    assert_has(seen.notes, "write 1005");
    assert_has(seen.notes, "EFBIG");
}

static Result run_out_of_room(const char *stream, const char *const *steps) {
    Command command = playing_on(stream, steps);
    command.rules = LONG_HOLD DROP_NOISE_ANYWHERE;
    command.out = strcmp(stream, "stdout") == 0 ? TO_FILE : TO_PIPE;
    command.err = strcmp(stream, "stderr") == 0 ? TO_FILE : TO_PIPE;
    return run_with_shim(command);
}

static void full_disk_is_never_a_silent_success(void **state) {
    (void)state;
    const char *message = "quiet: the end of the output could not be written to stdout: "
                          "File too large\n";
    const char *const endings[] = {"exit:0", "_exit:0", "quick_exit:0", "fputs:more",
                                   "fail_with:EPIPE"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        Result result =
            run_out_of_room("stdout", LIST("flushed:held", "limit_file_size:0", endings[i]));
        assert_exited(result, 1);
        assert_text(result.err, message);
    }
    Result result = run_out_of_room("stdout", LIST("flushed:held", "limit_file_size:0", "exit:5"));
    assert_exited(result, 5);
    assert_text(result.err, message);
}

static void no_other_failure_changes_the_status(void **state) {
    (void)state;
    assert_output(run_out_of_room("stderr", LIST("flushed:held", "limit_file_size:0")), "", "");
    assert_output(run_out_of_room("stdout", LIST("limit_file_size:0", "fputs:unflushed")), "", "");
    assert_output(
        run_out_of_room("stdout", LIST("flushed:held", "limit_file_size:0", "try_write:\n")), "",
        "");
    assert_text(notes_with_a_pipe(LONG_HOLD, LIST("flushed:held", "lose_reader")), "");
}

static void disk_that_is_full_already_fails_an_unfinished_line_at_once(void **state) {
    (void)state;
    Command command = playing_on(
        "stdout", LIST("write:a line longer than the limit, which is more than the notes need\n",
                       "limit_file_size:60", "fputs:piece", "try_flush"));
    command.out = TO_FILE;
    assert_has(assert_only_noise_is_lost(command).notes, "fflush -1, EFBIG");
}

// Reads nothing until the host has had a write refused, which a shim that waited would never allow.
static Result run_until_refused_then_read(Command command) {
    unlink("refused");
    Process *process = start(command);
    for (int waits = 0; !file_exists("refused"); waits++) {
        if (waits == 60 * 1000) {
            fail_test("no write of %s %s was refused", command.argv[2], command.argv[3]);
        }
        usleep(1000);
    }
    return finish(process);
}

static void assert_short_writes_lose_nothing(const char *error) {
    const char *host = build_host("safety/full_pipe.c", "-O2");
    const char *const sizes[] = {"7", "100", "5000", "1000000"};
    for (size_t i = 0; i < COUNT_OF(sizes) * 2; i++) {
        Command command = {.argv = LIST(host, error, i % 2 == 0 ? "write" : "writev", sizes[i / 2]),
                           .rules = DROP_NOISE_ANYWHERE};
        Result baseline = run_until_refused_then_read(command);
        command.shim = true;
        Result result = run_until_refused_then_read(command);
        assert_exited(baseline, 0);
        assert_exited(result, 0);
        assert_bytes(result.out, lines_without(baseline.out, "NOISE"));
    }
}

static void full_nonblocking_pipe_loses_and_repeats_nothing(void **state) {
    (void)state;
    assert_short_writes_lose_nothing("EAGAIN");
}

static void interrupted_writes_lose_and_repeat_nothing(void **state) {
    (void)state;
    assert_short_writes_lose_nothing("EINTR");
}

// Only the program is preloaded, so that the stdout that fails is the one that is watched.
static void real_programs_report_their_errors(void **state) {
    (void)state;
    const char *const programs[] = {
        "env echo line",          "env printf piece",     "seq 100000",
        "cat rules.conf",         "bash -c 'echo line'",  "dash -c 'printf piece'",
        "gawk 'BEGIN {print 1}'", "python3 -c 'print(1)'"};
    const char *const redirections[] = {">/dev/full", ">&-", "1</dev/null"};
    for (size_t program = 0; program < COUNT_OF(programs); program++) {
        for (size_t i = 0; i < COUNT_OF(redirections); i++) {
            Command command = {
                .shell = formatted("LD_PRELOAD=$PRELOAD %s %s", programs[program], redirections[i]),
                .rules = DROP_NOISE_ANYWHERE};
            Result baseline = run(command);
            command.env = LIST("PRELOAD=" LIBQUIET);
            assert_same_result(run(command), baseline);
        }
    }
}

static void endless_writer_dies_when_its_reader_leaves(void **state) {
    (void)state;
    const char *script = "{ LD_PRELOAD=$LIBQUIET yes 'NOISE\nkept'; echo $? >&2; } | head -n 2";
    Result result = run((Command){.shell = script, .rules = DROP_NOISE_ANYWHERE});
    assert_output(result, "kept\nkept\n", formatted("%d\n", 128 + SIGPIPE));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(full_device_fails_a_line),
        E2E_TEST(full_device_fails_an_unfinished_line_at_once),
        E2E_TEST(closed_descriptor_fails),
        E2E_TEST(broken_pipe_fails_a_line_and_a_piece_of_one),
        E2E_TEST(broken_pipe_raises_sigpipe),
        E2E_TEST(error_on_held_text_is_reported_by_the_end_of_its_line),
        E2E_TEST(error_on_held_text_is_reported_by_fclose),
        E2E_TEST(error_that_the_timer_met_is_reported_by_a_later_call),
        E2E_TEST(dropped_and_held_text_counts_as_written),
        E2E_TEST(odd_arguments_get_the_usual_answers),
        E2E_TEST(file_that_fills_up_takes_a_short_write_and_then_none),
        E2E_TEST(full_disk_is_never_a_silent_success),
        E2E_TEST(no_other_failure_changes_the_status),
        E2E_TEST(disk_that_is_full_already_fails_an_unfinished_line_at_once),
        E2E_TEST(full_nonblocking_pipe_loses_and_repeats_nothing),
        E2E_TEST(interrupted_writes_lose_and_repeat_nothing),
        E2E_TEST(real_programs_report_their_errors),
        E2E_TEST(endless_writer_dies_when_its_reader_leaves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

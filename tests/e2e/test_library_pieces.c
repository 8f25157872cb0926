// Lines that libraries print in pieces: slowly, as a prompt, or two libraries together.
#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

// Each pause outlasts the time for which the shim holds an unfinished line.
#define SHORT_HOLD "hold_ms = 1;"
#define PAUSE "sleep:100"
#define PAUSE_OF_OVER_A_SECOND "sleep:1300"

#define MUTE_VENDOR "mute = [\"libvendor*\"];"
#define DROP_VENDOR "rules = ({ library = \"libvendor*\"; action = \"drop\"; });"

enum {
    HANG_SECONDS = 30,
};

static const char *choose_library(const char *name) {
    return formatted("library:%s", build_library("output/bar_vendor.c", name, "-O0"));
}

static Command playing(const char *rules, const char *const *steps) {
    const char *host = build_host("safety/reading.c", "-O2");
    return (Command){.argv = joined(LIST(host, choose_library("libvendor.so")), steps),
                     .rules = rules,
                     .shim = true,
                     .timeout_seconds = HANG_SECONDS};
}

// In the next tests, the state is a rule file that hides the library.
static void slow_line_stays_hidden(void **state) {
    Command command = playing(formatted(SHORT_HOLD "%s", (const char *)*state),
                              LIST("by_library:loading ", PAUSE, "by_library:...", PAUSE,
                                   "by_library: done\n", "flushed:own line\n"));
    assert_output(run_without_shim(command), "loading ... done\nown line\n", "");
    assert_output(run(command), "own line\n", "");
}

static void librarys_progress_bar_stays_hidden(void **state) {
    Command command = playing(formatted(SHORT_HOLD "%s", (const char *)*state),
                              LIST("stream:stderr", "by_library:\r 10%", PAUSE, "by_library:\r 60%",
                                   PAUSE, "by_library:\r100%\n", "flushed:own line\n"));
    assert_output(run(command), "", "own line\n");
}

static void assert_prompt_is_shown(Command command) {
    command.interactive = true;
    Process *process = start(command);
    await_out(process, "Continue? ");
    send_input(process, "\n");
    assert_output(finish(process), "Continue? ", "");
}

static void prompt_is_shown_when_the_thread_reads_stdin(void **state) {
    const char *const reads[] = {"read", "fgets", "poll"};
    for (size_t read = 0; read < COUNT_OF(reads); read++) {
        assert_prompt_is_shown(
            playing(*state, LIST("by_library:banner\n", "by_library:Continue? ", reads[read])));
    }
    assert_prompt_is_shown(playing(formatted(SHORT_HOLD "%s", (const char *)*state),
                                   LIST("by_library:Continue? ", PAUSE, "fgets")));
}

static void reading_something_else_is_no_prompt(void **state) {
    (void)state;
    Command command =
        playing(MUTE_VENDOR, LIST("by_library:loading ", "read_own_pipe", "by_library:done\n"));
    assert_output(run(command), "", "");
}

static void slow_line_stays_hidden_while_another_thread_prints(void **state) {
    (void)state;
    Command command =
        playing(MUTE_VENDOR, LIST("on:b:by_library:compiling...", PAUSE_OF_OVER_A_SECOND,
                                  "flushed:{\"own\":1}\n", "on:b:by_library: done\n"));
    assert_output(run(command), "{\"own\":1}\n", "");
}

static void applications_line_after_a_hidden_piece_is_kept(void **state) {
    (void)state;
    Command command =
        playing(SHORT_HOLD MUTE_VENDOR, LIST("by_library:loading...", PAUSE, "flushed:own line\n"));
    assert_has(run(command).out, "own line\n");
}

static void applications_text_after_a_callbacks_piece_is_kept(void **state) {
    (void)state;
    const char *const prints[] = {"write", "fputs", "flushed"};
    for (size_t i = 0; i < COUNT_OF(prints); i++) {
        const char *print = prints[i];
        Command command = playing("mute = [\"via:libvendor*\"];",
                                  LIST(formatted("in_callback:%s:loading", print),
                                       formatted("in_callback:%s:...", print),
                                       formatted("%s:own ", print), formatted("%s:line\n", print)));
        assert_output(run(command), "own line\n", "");
    }
}

static void slow_error_is_kept_by_mute(void **state) {
    (void)state;
    Command command = playing(SHORT_HOLD MUTE_VENDOR,
                              LIST("by_library:ERROR: cannot ", PAUSE, "by_library:load\n"));
    assert_output(run(command), "ERROR: cannot load\n", "");
}

static void applications_slow_line_appears_under_mute(void **state) {
    (void)state;
    Command command = playing(MUTE_VENDOR, LIST("flushed:working...", "sleep:600000"));
    assert_text(await_out(start(command), "..."), "working...");
}

static void slow_line_does_not_break_a_record_under_json_wrap(void **state) {
    (void)state;
    Command command = playing(SHORT_HOLD "presets = [\"json-wrap\"];",
                              LIST("on:b:by_library:compiling...", PAUSE,
                                   "flushed:{\"message\":\"own\"}\n", "on:b:by_library: done\n"));
    Result result = run(command);
    assert_has(result.out, "{\"message\":\"own\"}\n");
    Result messages =
        run((Command){.argv = LIST("jq", "-Rr", "fromjson.message"), .input = result.out.data});
    assert_text(messages.err, "");
    assert_has(messages.out, "compiling...");
    assert_has(messages.out, "done");
}

// As in RDKit, where a logging library prints the time. That is one line, and no progress bar.
static void timestamp_from_another_library_goes_with_its_line(void **state) {
    (void)state;
    const char *logger = choose_library("liblogger.so");
    const char *vendor = choose_library("libvendor.so");
    Command command = playing(LONG_HOLD DROP_NOISE_ANYWHERE,
                              LIST("stream:stderr", logger, "by_library:[10:00:07] ", vendor,
                                   "by_library:NOISE\n", logger, "by_library:[10:00:08] ", vendor,
                                   "by_library:kept\n", "flushed:own line\n"));
    assert_text(assert_only_noise_is_lost(command).result.err, "[10:00:08] kept\nown line\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        row_test("slow_line_under_mute", slow_line_stays_hidden, MUTE_VENDOR),
        row_test("slow_line_under_a_library_rule", slow_line_stays_hidden, DROP_VENDOR),
        row_test("bar_under_mute", librarys_progress_bar_stays_hidden, MUTE_VENDOR),
        row_test("bar_under_a_library_rule", librarys_progress_bar_stays_hidden, DROP_VENDOR),
        row_test("prompt_under_mute", prompt_is_shown_when_the_thread_reads_stdin, MUTE_VENDOR),
        row_test("prompt_under_a_library_rule", prompt_is_shown_when_the_thread_reads_stdin,
                 DROP_VENDOR),
        E2E_TEST(reading_something_else_is_no_prompt),
        E2E_TEST(slow_line_stays_hidden_while_another_thread_prints),
        E2E_TEST(applications_line_after_a_hidden_piece_is_kept),
        E2E_TEST(applications_text_after_a_callbacks_piece_is_kept),
        E2E_TEST(slow_error_is_kept_by_mute),
        E2E_TEST(applications_slow_line_appears_under_mute),
        E2E_TEST(slow_line_does_not_break_a_record_under_json_wrap),
        E2E_TEST(timestamp_from_another_library_goes_with_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// Unfinished lines: what a user must see while the program waits, and what may stay held.
#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

// Long enough for the default timer to have fired several times. A slow machine can only make a
// test that waits for this pass wrongly, never fail.
enum {
    SEVERAL_HOLDS_MILLISECONDS = 300,
};

static const char *const printing_steps[] = {"write", "flushed"};
static const char *const stream_steps[] = {"stream:stdout", "stream:stderr"};
static const Channel channels[] = {TO_PIPE, TO_FILE, TO_TERMINAL};

// Every run starts with noise, so that none passes because the shim was idle.
static Command playing(const char *rules, const char *const *steps) {
    const char *host = build_host("safety/prompts.c", "-O2");
    return (Command){.argv = joined(LIST(host, "write:NOISE\n"), steps),
                     .rules = rules,
                     .shim = true,
                     .interactive = true,
                     .merged = true,
                     .timeout_seconds = 60};
}

// The host must wait for an answer once the prompt is out. Returns all its output.
static Bytes answer_prompt(Command command, const char *prompt) {
    Process *process = start(command);
    await_out(process, prompt);
    send_input(process, "yes\n");
    Result result = finish(process);
    assert_exited(result, 0);
    return result.out;
}

static void assert_prompts_appear(const char *rules) {
    for (size_t way = 0; way < COUNT_OF(printing_steps); way++) {
        const char *prompt = formatted("%s:Continue? ", printing_steps[way]);
        for (size_t stream = 0; stream < COUNT_OF(stream_steps); stream++) {
            for (size_t channel = 0; channel < COUNT_OF(channels); channel++) {
                Command command =
                    playing(rules, LIST(stream_steps[stream], prompt, "wait", "flushed:ok\n"));
                command.out = channels[channel];
                assert_text(answer_prompt(command, "Continue? "), "Continue? ok\n");
            }
        }
    }
}

static void prompt_appears_under_an_unanchored_rule(void **state) {
    (void)state;
    assert_prompts_appear(DROP_NOISE_ANYWHERE);
}

static void prompt_that_no_anchored_rule_can_match_waits_for_no_timer(void **state) {
    (void)state;
    assert_prompts_appear(LONG_HOLD DROP_NOISE_AT_START);
}

// The harness's terminal is raw, as an editor's is.
static void keys_are_echoed_at_once_by_a_process_that_has_relatives(void **state) {
    (void)state;
    Command command =
        playing(LONG_HOLD DROP_NOISE_AT_START, LIST("continue_in_child", "write:k", "wait"));
    command.out = TO_TERMINAL;
    assert_text(answer_prompt(command, "k"), "k");
}

static void prompt_appears_when_holding_is_off(void **state) {
    (void)state;
    assert_prompts_appear("hold_ms = 0;" DROP_NOISE_ANYWHERE);
}

static void prompt_that_starts_like_noise_appears(void **state) {
    (void)state;
    Command command = playing(DROP_NOISE_AT_START, LIST("flushed:NO", "wait", "flushed:?\n"));
    assert_text(answer_prompt(command, "NO"), "NO?\n");
}

static void prompt_appears_after_flushing_all_streams(void **state) {
    (void)state;
    Command command = playing(DROP_NOISE_ANYWHERE, LIST("fputs:Name? ", "flush_all", "wait"));
    assert_text(answer_prompt(command, "Name? "), "Name? ");
}

static void prompt_stored_inline_appears(void **state) {
    (void)state;
    Command command = playing(DROP_NOISE_ANYWHERE, LIST("inline:Name? ", "flush", "wait"));
    assert_text(answer_prompt(command, "Name? "), "Name? ");
}

// The program never flushes: glibc does, from inside the call that reads.
static void prompt_on_a_terminal_appears_when_stdin_is_read(void **state) {
    (void)state;
    const char *const readers[] = {"fgets",   "scanf",    "getline",         "fread",
                                   "getchar", "getwchar", "getchar_unlocked"};
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        const char *read_answer = formatted("read_answer:%s", readers[i]);
        Command command =
            playing(DROP_NOISE_ANYWHERE, LIST("fprintf:Name? ", read_answer, "fputs:hello\n"));
        command.out = TO_TERMINAL;
        assert_text(answer_prompt(command, "Name? "), "Name? hello\n");
    }
}

static void status_appears_during_a_computation(void **state) {
    (void)state;
    Process *process = start(playing(
        DROP_NOISE_ANYWHERE, LIST("flushed:Compiling...", "compute_until:seen", "fputs: done\n")));
    await_out(process, "Compiling...");
    write_file("seen", "");
    assert_output(finish(process), "Compiling... done\n", "");
}

static void every_frame_of_a_progress_bar_appears(void **state) {
    (void)state;
    const char *const styles[][3] = {{"\r10%", "\r50%", "\r99%"}, {"10%\r", "50%\r", "99%\r"}};
    for (size_t style = 0; style < COUNT_OF(styles); style++) {
        const char *const *frames = styles[style];
        Process *process = start(playing(
            DROP_NOISE_ANYWHERE,
            LIST(formatted("flushed:%s", frames[0]), "wait", formatted("flushed:%s", frames[1]),
                 "wait", formatted("flushed:%s", frames[2]), "wait", "fputs:\n")));
        for (size_t frame = 0; frame < COUNT_OF(styles[style]); frame++) {
            await_out(process, frames[frame]);
            send_input(process, "\n");
        }
        assert_output(finish(process), formatted("%s%s%s\n", frames[0], frames[1], frames[2]), "");
    }
}

static void carriage_return_ends_a_line_without_the_timer(void **state) {
    (void)state;
    Command command =
        playing(LONG_HOLD DROP_NOISE_ANYWHERE, LIST("flushed:10%\rNOISE\r20%\r30%", "wait"));
    assert_text(answer_prompt(command, "20%\r"), "10%\r20%\r30%");
}

static void prompt_appears_while_another_thread_keeps_printing(void **state) {
    (void)state;
    Command command = playing(DROP_NOISE_ANYWHERE, LIST("start_chatter", "write:Name? ", "wait"));
    Bytes out = answer_prompt(command, "Name? ");
    assert_int_equal(count_text(out, "Name? "), 1);
    assert_lacks(out, "NOISE");
}

// The child inherits the record of a running timer, but not its thread.
static void prompt_appears_in_a_child_forked_while_the_timer_ran(void **state) {
    (void)state;
    Command command = playing(DROP_NOISE_ANYWHERE,
                              LIST("write:parent ", "continue_in_child", "write:child? ", "wait"));
    assert_text(answer_prompt(command, "child? "), "parent child? ");
}

static void timer_thread_leaves_when_idle_and_comes_back(void **state) {
    (void)state;
    Command command = playing(
        DROP_NOISE_ANYWHERE, LIST("write:first? ", "wait_until_alone", "write:\nsecond? ", "wait"));
    assert_text(answer_prompt(command, "second? "), "first? \nsecond? ");
}

static void assert_no_thread_and_no_handler(const char *rules, const char *const *steps) {
    Command command = playing(rules, joined(steps, LIST("note_threads", "note_handlers")));
    assert_has(assert_only_noise_is_lost(command).notes, "threads 1\n");
}

static void text_that_no_anchored_rule_can_match_starts_no_thread(void **state) {
    (void)state;
    assert_no_thread_and_no_handler(LONG_HOLD DROP_NOISE_AT_START,
                                    LIST("flushed:Name? ", "stream:stderr", "fputs:Age? "));
}

static void whole_lines_start_no_thread(void **state) {
    (void)state;
    assert_no_thread_and_no_handler(LONG_HOLD DROP_NOISE_ANYWHERE,
                                    LIST("fputs:one ", "flushed:line\n", "write:another\n"));
}

static void holding_off_starts_no_thread_and_sets_no_handler(void **state) {
    (void)state;
    assert_no_thread_and_no_handler("hold_ms = 0;" DROP_NOISE_ANYWHERE, LIST("flushed:Name? "));
}

static void holding_off_splits_lines_only_at_a_flush(void **state) {
    (void)state;
    Result result =
        run(playing("hold_ms = 0;" DROP_NOISE_ANYWHERE,
                    LIST("fputs:NOI", "flushed:SE 1\n", "flushed:NOI", "flushed:SE 2\n")));
    assert_output(result, "NOISE 2\n", "");
}

static void holding_off_cuts_a_block_short_at_a_flush(void **state) {
    (void)state;
    const char *rules =
        "hold_ms = 0; rules = ("
        "{ contains = \"NOISE\"; action = \"drop\"; },"
        "{ match = \"^begin\"; block = { until = \"^end\"; }; action = \"drop\"; });";
    Command command = playing(
        rules, LIST("fputs:begin 1\n", "flushed:end 1\n", "flushed:begin 2\n", "flushed:end 2\n"));
    assert_output(run(command), "begin 2\nend 2\n", "");
}

static void assert_nothing_appears_until_the_answer(Command command, const char *expected) {
    Process *process = start(command);
    assert_text(read_for(process, SEVERAL_HOLDS_MILLISECONDS).out, "");
    send_input(process, "\n");
    assert_output(finish(process), expected, "");
}

static void flushed_piece_is_held_for_the_configured_time(void **state) {
    (void)state;
    assert_nothing_appears_until_the_answer(
        playing(LONG_HOLD DROP_NOISE_AT_START, LIST("flushed:NOI", "wait", "fputs:SE\nkept\n")),
        "kept\n");
}

static void timer_leaves_unflushed_text_in_its_buffer(void **state) {
    (void)state;
    assert_nothing_appears_until_the_answer(
        playing(DROP_NOISE_ANYWHERE, LIST("fputs:kept\nsome ", "wait", "fputs:NOISE\n")), "kept\n");
}

static void timer_releases_only_what_was_flushed(void **state) {
    (void)state;
    Process *process =
        start(playing(DROP_NOISE_ANYWHERE, LIST("flushed:flushed ", "fputs:buffered", "wait")));
    await_out(process, "flushed ");
    assert_text(read_for(process, SEVERAL_HOLDS_MILLISECONDS).out, "flushed ");
    send_input(process, "\n");
    assert_output(finish(process), "flushed buffered", "");
}

// std::cerr flushes stdout before each of its pieces.
static void empty_flush_of_stdout_releases_nothing_on_stderr(void **state) {
    (void)state;
    Command command = playing(LONG_HOLD DROP_NOISE_ANYWHERE,
                              LIST("stream:stderr", "fputs:NOI", "stream:stdout", "flush",
                                   "stream:stderr", "fputs:SE\n", "fputs:kept\n"));
    assert_only_noise_is_lost(command);
}

static void flushed_piece_precedes_later_text_on_the_other_stream(void **state) {
    (void)state;
    for (size_t first = 0; first < COUNT_OF(stream_steps); first++) {
        const char *other_stream = stream_steps[1 - first];
        assert_only_noise_is_lost(
            playing(LONG_HOLD DROP_NOISE_ANYWHERE,
                    LIST(stream_steps[first], "flushed:Testing... ", other_stream,
                         "flushed:warning\n", stream_steps[first], "flushed:ok\n")));
    }
}

static void rest_of_a_released_line_passes(void **state) {
    (void)state;
    Command command = playing(DROP_NOISE_ANYWHERE,
                              LIST("flushed:Word? ", "wait", "fputs:NOISE\nNOISE again\nkept\n"));
    assert_text(answer_prompt(command, "Word? "), "Word? NOISE\nkept\n");
}

static void released_text_follows_its_route(void **state) {
    (void)state;
    const char *rules = "rules = ({ contains = \"NOISE\"; action = \"drop\"; },"
                        "{ match = \"^[^{]\"; stream = \"stdout\"; action = \"route\";"
                        "  to = \"stderr\"; });";
    Command command = playing(rules, LIST("flushed:....", "wait", "flushed:{\"id\":1}\n"));
    command.merged = false;
    Process *process = start(command);
    await_err(process, "....");
    send_input(process, "\n");
    assert_output(finish(process), "{\"id\":1}\n", "....\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(prompt_appears_under_an_unanchored_rule),
        E2E_TEST(prompt_that_no_anchored_rule_can_match_waits_for_no_timer),
        E2E_TEST(keys_are_echoed_at_once_by_a_process_that_has_relatives),
        E2E_TEST(prompt_appears_when_holding_is_off),
        E2E_TEST(prompt_that_starts_like_noise_appears),
        E2E_TEST(prompt_appears_after_flushing_all_streams),
        E2E_TEST(prompt_stored_inline_appears),
        E2E_TEST(prompt_on_a_terminal_appears_when_stdin_is_read),
        E2E_TEST(status_appears_during_a_computation),
        E2E_TEST(every_frame_of_a_progress_bar_appears),
        E2E_TEST(carriage_return_ends_a_line_without_the_timer),
        E2E_TEST(prompt_appears_while_another_thread_keeps_printing),
        E2E_TEST(prompt_appears_in_a_child_forked_while_the_timer_ran),
        E2E_TEST(timer_thread_leaves_when_idle_and_comes_back),
        E2E_TEST(text_that_no_anchored_rule_can_match_starts_no_thread),
        E2E_TEST(whole_lines_start_no_thread),
        E2E_TEST(holding_off_starts_no_thread_and_sets_no_handler),
        E2E_TEST(holding_off_splits_lines_only_at_a_flush),
        E2E_TEST(holding_off_cuts_a_block_short_at_a_flush),
        E2E_TEST(flushed_piece_is_held_for_the_configured_time),
        E2E_TEST(timer_leaves_unflushed_text_in_its_buffer),
        E2E_TEST(timer_releases_only_what_was_flushed),
        E2E_TEST(empty_flush_of_stdout_releases_nothing_on_stderr),
        E2E_TEST(flushed_piece_precedes_later_text_on_the_other_stream),
        E2E_TEST(rest_of_a_released_line_passes),
        E2E_TEST(released_text_follows_its_route),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// Replay: a process that fails writes its latest hidden messages to stderr.
#include <signal.h>
#include <string.h>

#include "tests/e2e/stalled_reader.h"

#define REPLAY_NOISE "replay = true;" DROP_NOISE_ANYWHERE

enum {
    MAX_MESSAGES = 200,
    MAX_BYTES = 64 * 1024,
};

static Command playing(const char *const *steps) {
    return (Command){.argv = joined(LIST(build_host("safety/failing.c", "-O1")), steps),
                     .rules = REPLAY_NOISE,
                     .shim = true,
                     .timeout_seconds = HANG_SECONDS};
}

static Bytes after_first_line(Bytes bytes) {
    assert_has(bytes, "\n");
    return bytes_of(strchr(bytes.data, '\n') + 1);
}

static void assert_replayed(Result result, const char *messages) {
    assert_matches(result.err, "^quiet: failing [^\n]* hidden messages?:\n");
    assert_text(after_first_line(result.err), messages);
}

static Bytes last_numbered_lines(const char *prefix, size_t total, size_t count) {
    return bytes_of(numbered_lines(prefix, total).data +
                    numbered_lines(prefix, total - count).size);
}

// The state is the step that ends the process.
static void failure_replays_and_keeps_its_status(void **state) {
    Command command = playing(LIST("write:NOISE on stdout\n", "write:kept\n", "stream:stderr",
                                   "fputs:NOISE on stderr\n", *state));
    Result baseline = run_without_shim(command);
    assert_int_not_equal(baseline.status, 0);
    Result result = run(command);
    assert_int_equal(result.status, baseline.status);
    assert_text(result.out, "kept\n");

    // What the process itself says as it fails comes first.
    Bytes own_text = lines_without(baseline.err, "NOISE");
    assert_has(result.err, formatted("%squiet: ", own_text.data));
    result.err = bytes_of(result.err.data + own_text.size);
    assert_replayed(result, "NOISE on stdout\nNOISE on stderr\n");
}

static void assert_nothing_is_replayed(const char *ending) {
    Command command = playing(LIST("write:NOISE\n", "write:kept\n", ending));
    assert_text(assert_only_noise_is_lost(command).result.err, "");
}

static void success_replays_nothing(void **state) {
    (void)state;
    const char *const endings[] = {"nothing", "exit:0", "_exit:0", "quick_exit:0", "exit:256"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        assert_nothing_is_replayed(endings[i]);
    }
}

static void being_stopped_replays_nothing(void **state) {
    (void)state;
    const int signals[] = {SIGTERM, SIGINT, SIGHUP, SIGPIPE};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        assert_nothing_is_replayed(formatted("raise:%d", signals[i]));
    }
}

static void signal_that_the_process_waits_for_replays_nothing(void **state) {
    (void)state;
    assert_nothing_is_replayed("send_awaited_signal");
}

static void failure_without_hidden_messages_adds_nothing(void **state) {
    (void)state;
    Command command = playing(LIST("write:kept\n", "exit:1"));
    assert_same_result(run(command), run_without_shim(command));
}

static void unfinished_noise_is_replayed_too(void **state) {
    (void)state;
    Command command = playing(LIST("fputs:NOISE in the buffer\n", "fputs:NOISE at last", "exit:1"));
    assert_matches(run(command).err, ":\nNOISE in the buffer\nNOISE at last\n?$");
}

static void messages_of_ended_threads_are_replayed_in_order(void **state) {
    (void)state;
    Command command = playing(
        LIST("write:NOISE 1\n", "in_thread:write:NOISE 2\n", "write:NOISE 3\n", "on:b:exit:1"));
    assert_replayed(run(command), "NOISE 1\nNOISE 2\nNOISE 3\n");
}

static void replay_is_off_unless_asked_for(void **state) {
    (void)state;
    Command command = playing(LIST("write:NOISE\n", "exit:1"));
    command.rules = DROP_NOISE_ANYWHERE;
    assert_text(run(command).err, "");
    command.env = LIST("QUIET_REPLAY=1");
    assert_replayed(run(command), "NOISE\n");
    command.rules = REPLAY_NOISE;
    command.env = LIST("QUIET_REPLAY=0");
    assert_text(run(command).err, "");
}

static void rule_may_ask_for_replay_of_its_own_messages(void **state) {
    (void)state;
    Command command = playing(LIST("write:banner\n", "write:reason\n", "exit:1"));
    command.rules = "rules = ({ contains = \"banner\"; action = \"drop\"; },"
                    "{ contains = \"reason\"; action = \"drop\"; replay = true; });";
    assert_replayed(run(command), "reason\n");
}

static void mute_replays_by_default(void **state) {
    (void)state;
    const char *library = build_library("output/bar_vendor.c", "libvendor.so", "-O0");
    Command command =
        playing(LIST(formatted("library:%s", library), "by_library:no such model\n", "exit:1"));
    command.rules = NULL;
    command.env = LIST("QUIET_MUTE=libvendor*");
    assert_replayed(run(command), "no such model\n");
    command.env = LIST("QUIET_MUTE=libvendor*", "QUIET_REPLAY=0");
    assert_text(run(command).err, "");
}

static void forked_child_starts_with_no_messages(void **state) {
    (void)state;
    assert_output(run(playing(LIST("write:NOISE of the parent\n", "continue_in_child", "exit:1"))),
                  "", "");
    Result result = run(playing(LIST("write:NOISE of the parent\n", "continue_in_child",
                                     "write:NOISE of the child\n", "exit:1")));
    assert_exited(result, 0);
    assert_replayed(result, "NOISE of the child\n");
}

// That child shares its parent's memory until it leaves.
static void vfork_child_that_fails_replays_nothing(void **state) {
    (void)state;
    assert_output(run(playing(LIST("write:NOISE\n", "fail_in_vfork_child"))), "", "");
    assert_replayed(run(playing(LIST("write:NOISE\n", "fail_in_vfork_child", "exit:1"))),
                    "NOISE\n");
}

static void only_the_last_200_messages_are_kept(void **state) {
    (void)state;
    Result result = run(playing(LIST("lines:4312:NOISE", "exit:1")));
    assert_text(result.err,
                formatted("quiet: failing exited with status 1; the last 200 of 4,312 hidden "
                          "messages:\n%s",
                          last_numbered_lines("NOISE", 4312, MAX_MESSAGES).data));
}

static void only_the_last_64_kilobytes_are_kept(void **state) {
    (void)state;
    const char *prefix = repeated("NOISE", 200);
    Result result = run(playing(LIST(formatted("lines:150:%s", prefix), "exit:1")));
    Bytes messages = after_first_line(result.err);
    size_t count = count_text(messages, "\n");
    assert_in_range(messages.size, MAX_BYTES * 9 / 10, MAX_BYTES);
    assert_has(result.err, formatted("the last %zu of 150 ", count));
    assert_bytes(messages, last_numbered_lines(prefix, 150, count));
}

static void message_beyond_the_limit_does_not_stop_the_replay(void **state) {
    (void)state;
    const char *huge = formatted("lines:1:%s", repeated("NOISE", 20000));
    Result result = run(playing(LIST(huge, "fputs:NOISE after it\n", "exit:1")));
    assert_exited(result, 1);
    assert_matches(result.err, "\nNOISE after it\n$");
    assert_in_range(after_first_line(result.err).size, 1, MAX_BYTES);
}

// The first replay fills the pipe, so the second finds no room at all.
static void process_ends_though_the_reader_has_stalled(void **state) {
    const char *lines = formatted("lines:200:%s", repeated("NOISE", 40));
    Command command = playing(LIST("shrink_stderr_pipe", lines, *state));
    // The shell's own report of a crash would wait for the reader.
    const char *script = "exec 3>&2 2>/dev/null; (exec \"$@\" 2>&3); exit";
    command.argv = repeatedly(2, joined(LIST("sh", "-c", script, "sh"), command.argv));
    assert_exited(run_without_shim(command), 0);
    Bytes statuses = read_file("notes");
    assert_has(run_unread(command).err, "quiet: failing ");
    assert_text(read_file("notes"), repeated(statuses.data, 2));
}

static void stderr_without_a_reader_leaves_the_status_alone(void **state) {
    (void)state;
    assert_exited(run(playing(LIST("write:NOISE\n", "lose_stderr_reader", "exit:3"))), 3);
    assert_killed(run(playing(LIST("write:NOISE\n", "lose_stderr_reader", "abort"))), SIGABRT);
}

// The file may be the application's data.
static void file_that_reuses_descriptor_2_gets_no_replay(void **state) {
    (void)state;
    assert_exited(run(playing(LIST("write:NOISE\n", "open_as_stderr:data", "exit:3"))), 3);
    assert_text(read_file("data"), "");
}

// The state is the step that ends the process.
static void replay_under_json_wrap_is_records(void **state) {
    Command command = playing(LIST("write:NOISE \"quoted\"\n", "write:NOISE 2\n", *state));
    command.rules = "presets = [\"json-wrap\"];" REPLAY_NOISE;
    Result messages =
        run((Command){.argv = LIST("jq", "-r", ".message"), .input = run(command).err.data});
    assert_exited(messages, 0);
    assert_replayed((Result){.err = messages.out}, "NOISE \"quoted\"\nNOISE 2\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        row_test("exit", failure_replays_and_keeps_its_status, "exit:3"),
        row_test("_exit", failure_replays_and_keeps_its_status, "_exit:4"),
        row_test("quick_exit", failure_replays_and_keeps_its_status, "quick_exit:5"),
        row_test("abort", failure_replays_and_keeps_its_status, "abort"),
        row_test("assert", failure_replays_and_keeps_its_status, "assert"),
        row_test("crash", failure_replays_and_keeps_its_status, "crash"),
        row_test("crash_in_a_thread", failure_replays_and_keeps_its_status, "on:b:crash"),
        row_test("stack_overflow", failure_replays_and_keeps_its_status, "overflow_stack"),
        E2E_TEST(success_replays_nothing),
        E2E_TEST(being_stopped_replays_nothing),
        E2E_TEST(signal_that_the_process_waits_for_replays_nothing),
        E2E_TEST(failure_without_hidden_messages_adds_nothing),
        E2E_TEST(unfinished_noise_is_replayed_too),
        E2E_TEST(messages_of_ended_threads_are_replayed_in_order),
        E2E_TEST(replay_is_off_unless_asked_for),
        E2E_TEST(rule_may_ask_for_replay_of_its_own_messages),
        E2E_TEST(mute_replays_by_default),
        E2E_TEST(forked_child_starts_with_no_messages),
        E2E_TEST(vfork_child_that_fails_replays_nothing),
        E2E_TEST(only_the_last_200_messages_are_kept),
        E2E_TEST(only_the_last_64_kilobytes_are_kept),
        E2E_TEST(message_beyond_the_limit_does_not_stop_the_replay),
        row_test("stalled_reader_at_exit", process_ends_though_the_reader_has_stalled, "exit:3"),
        row_test("stalled_reader_at_a_crash", process_ends_though_the_reader_has_stalled, "crash"),
        E2E_TEST(stderr_without_a_reader_leaves_the_status_alone),
        E2E_TEST(file_that_reuses_descriptor_2_gets_no_replay),
        row_test("records_at_exit", replay_under_json_wrap_is_records, "exit:1"),
        row_test("records_at_a_crash", replay_under_json_wrap_is_records, "crash"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

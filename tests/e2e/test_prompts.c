// Before a thread reads or polls a terminal, pipe or socket, its flushed text is out. The timer
// releases nothing in these tests, so a prompt that stays held is a hang.
#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

enum {
    HANG_SECONDS = 30,
};

static Command playing_built_with(const char *flags, const char *const *steps) {
    return (Command){.argv = joined(LIST(build_host("safety/reading.c", flags)), steps),
                     .rules = LONG_HOLD DROP_NOISE_ANYWHERE,
                     .timeout_seconds = HANG_SECONDS};
}

static Command playing(const char *const *steps) {
    return playing_built_with("-O2", steps);
}

static Result answer_prompt(Command command, bool shim) {
    command.shim = shim;
    command.interactive = true;
    Process *process = start(command);
    await_out(process, "name? ");
    send_input(process, "\n");
    return finish(process);
}

static void assert_prompt_appears(Command command) {
    assert_output(answer_prompt(command, false), "NOISE\nname? ", "");
    assert_output(answer_prompt(command, true), "name? ", "");
}

static void assert_prompt_precedes(const char *read, const char *kind) {
    const char *input = formatted("stdin:%s", kind);
    assert_prompt_appears(playing(LIST(input, "write:NOISE\n", "flushed:name? ", read)));
    assert_prompt_appears(
        playing(LIST(input, "write:NOISE\n", "on:b:write:name? ", formatted("on:b:%s", read))));
}

static void prompt_precedes_call_on_any_input(void **state) {
    assert_prompt_precedes(*state, "terminal");
    assert_prompt_precedes(*state, "pipe");
    assert_prompt_precedes(*state, "socket");
}

static void prompt_precedes_call_on_a_socket(void **state) {
    assert_prompt_precedes(*state, "socket");
}

static void prompt_on_stderr_precedes_a_read(void **state) {
    (void)state;
    Command command = playing(LIST("stream:stderr", "fputs:NOISE\n", "fputs:name? ", "fgets"));
    command.merged = true;
    assert_prompt_appears(command);
}

// glibc flushes a line-buffered stdout before it reads a terminal.
static void prompt_that_libc_flushes_precedes_its_read(void **state) {
    (void)state;
    Command command = playing(LIST("stdin:terminal", "fputs:NOISE\n", "fputs:name? ", "fgets"));
    command.out = TO_TERMINAL;
    assert_prompt_appears(command);
}

// With _FORTIFY_SOURCE, as distributions build their programs, these are __read_chk and its kin.
static void prompt_precedes_fortified_calls(void **state) {
    (void)state;
    const char *const reads[] = {"read", "fgets", "recv", "recvfrom", "poll", "poll:ppoll"};
    for (size_t read = 0; read < COUNT_OF(reads); read++) {
        const char *const *steps =
            LIST("stdin:socket", "write:NOISE\n", "flushed:name? ", reads[read]);
        assert_prompt_appears(playing_built_with("-O2 -D_FORTIFY_SOURCE=2", steps));
    }
}

static void program_reads_its_own_text_back(void **state) {
    (void)state;
    const char *const captures[] = {"capture:pipe", "capture:socket"};
    const char *const before_read[] = {"nothing", "nonblocking", "poll", "select", "epoll"};
    for (size_t capture = 0; capture < COUNT_OF(captures); capture++) {
        for (size_t step = 0; step < COUNT_OF(before_read); step++) {
            Command command = playing(LIST("write:NOISE\n", "stream:stderr", captures[capture],
                                           "fputs:piece", before_read[step], "read"));
            assert_has(assert_only_noise_is_lost(command).notes, "read 5");
        }
    }
}

static void reading_leaves_another_threads_noise_held(void **state) {
    (void)state;
    Command command = playing(LIST("on:b:write:some ", "read_own_pipe", "on:b:write:NOISE\n"));
    assert_text(assert_only_noise_is_lost(command).result.out, "");
}

// A filter such as cat may get a line in two reads.
static void reading_a_regular_file_leaves_noise_held(void **state) {
    (void)state;
    Command command = playing(LIST("open:data", "write:some ", "read", "write:NOISE\n"));
    write_file("data", "text");
    assert_text(assert_only_noise_is_lost(command).result.out, "");
}

static Command on_controlling_terminal(const char *const *steps) {
    Command command = playing(joined(LIST("control_terminal", "write:NOISE\n"), steps));
    command.out = TO_TERMINAL;
    return command;
}

static void text_for_dev_tty_does_not_overtake(void **state) {
    (void)state;
    const char *const prints[] = {"write_to_terminal:second\n", "print_to_terminal:second\n"};
    for (size_t print = 0; print < COUNT_OF(prints); print++) {
        Command opened_late =
            on_controlling_terminal(LIST("flushed:first ", "open_terminal", prints[print]));
        assert_text(assert_only_noise_is_lost(opened_late).result.out, "first second\n");
        Command opened_early =
            on_controlling_terminal(LIST("open_terminal", "flushed:first ", prints[print]));
        assert_text(assert_only_noise_is_lost(opened_early).result.out, "first second\n");
    }
}

// Nobody answers. The end of the test kills the hosts.
static void getpass_does_not_overtake(void **state) {
    (void)state;
    Command command = on_controlling_terminal(LIST("flushed:your ", "getpass:password? "));
    assert_text(await_out(start(command), "password? "), "NOISE\nyour password? ");
    command.shim = true;
    assert_text(await_out(start(command), "password? "), "your password? ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        row_test("read", prompt_precedes_call_on_any_input, "read"),
        row_test("readv", prompt_precedes_call_on_any_input, "readv"),
        row_test("fgets", prompt_precedes_call_on_any_input, "fgets"),
        row_test("getchar", prompt_precedes_call_on_any_input, "getchar"),
        row_test("poll", prompt_precedes_call_on_any_input, "poll"),
        row_test("ppoll", prompt_precedes_call_on_any_input, "poll:ppoll"),
        row_test("select", prompt_precedes_call_on_any_input, "select"),
        row_test("pselect", prompt_precedes_call_on_any_input, "select:pselect"),
        row_test("epoll_wait", prompt_precedes_call_on_any_input, "epoll"),
        row_test("epoll_pwait", prompt_precedes_call_on_any_input, "epoll:epoll_pwait"),
        row_test("recv", prompt_precedes_call_on_a_socket, "recv"),
        row_test("recvfrom", prompt_precedes_call_on_a_socket, "recvfrom"),
        row_test("recvmsg", prompt_precedes_call_on_a_socket, "recvmsg"),
        E2E_TEST(prompt_on_stderr_precedes_a_read),
        E2E_TEST(prompt_that_libc_flushes_precedes_its_read),
        E2E_TEST(prompt_precedes_fortified_calls),
        E2E_TEST(program_reads_its_own_text_back),
        E2E_TEST(reading_leaves_another_threads_noise_held),
        E2E_TEST(reading_a_regular_file_leaves_noise_held),
        E2E_TEST(text_for_dev_tty_does_not_overtake),
        E2E_TEST(getpass_does_not_overtake),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

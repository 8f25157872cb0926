// No deadlock and no lost line when threads fork, are cancelled, come and go, or load libraries.
#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

static const char *const ways[] = {"write", "printf", "flushed"};
static const char *const workers[] = {"ant", "bee", "cat", "dog"};

static Command threads_playing(const char *scenario, const char *option) {
    const char *host = build_host("safety/threads.c", "-O2 -rdynamic -ldl");
    return (Command){.argv = joined(LIST(host), LIST(scenario, option)),
                     .shim = true,
                     .rules = DROP_NOISE_ANYWHERE,
                     .timeout_seconds = 90};
}

static Observation observe_without_noise(Command command) {
    Observation seen = observe(command);
    assert_exited(seen.result, 0);
    assert_lacks(seen.result.out, "NOISE");
    assert_lacks(seen.result.err, "NOISE");
    return seen;
}

static void assert_lines_of_workers(Observation seen) {
    for (size_t i = 0; i < COUNT_OF(workers); i++) {
        assert_numbered_lines(seen.result.out, workers[i], noted_number(seen.notes, workers[i]));
    }
}

// A child could inherit a lock that another thread held, or a copy of that thread's line.
static void fork_while_other_threads_print(void **state) {
    (void)state;
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        Observation seen = observe_without_noise(threads_playing("fork_while_printing", ways[way]));
        assert_lines_of_workers(seen);
        assert_numbered_lines(seen.result.out, "child", noted_number(seen.notes, "forks"));
        assert_bytes(seen.result.err, numbered_lines("child", noted_number(seen.notes, "forks")));
    }
}

static void assert_others_survive(const char *scenario, const char *way) {
    Command command = threads_playing(scenario, way);
    command.out = TO_FILE;
    Observation seen = observe_without_noise(command);
    assert_numbered_lines(seen.result.out, "survivor", noted_number(seen.notes, "cancellations"));
}

static void cancelled_thread_leaves_no_lock_behind(void **state) {
    (void)state;
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        assert_others_survive("cancel_printers", ways[way]);
    }
}

static void dropped_write_is_still_a_cancellation_point(void **state) {
    (void)state;
    assert_others_survive("cancel_noisy_printers", "write");
}

static void short_lived_threads_with_small_stacks_leak_nothing(void **state) {
    (void)state;
    // Less than 28 bytes for each thread.
    const long allowed_kilobytes = 512;
    Command command = threads_playing("short_lives", "");
    // A thread with a small stack is the first to match, and to look for who printed.
    command.rules = LONG_HOLD "rules = ({ match = \"^(NO|no)+ISE\\b.*\"; library = \"*\";"
                              "           action = \"drop\"; });";
    Observation seen = observe_without_noise(command);
    assert_bytes(seen.result.out, numbered_lines("life", noted_number(seen.notes, "lives")));
    assert_in_range(noted_number(seen.notes, "kilobytes after"), 1,
                    noted_number(seen.notes, "kilobytes before") + allowed_kilobytes);
}

// The library's constructor waits for the print, so any use of the loader's lock would hang.
static void printing_does_not_wait_for_dlopen(void **state) {
    (void)state;
    const char *library = build_library("safety/pausing_library.c", "libpausing.so", NULL);
    Command command = threads_playing("print_during_dlopen", library);
    command.rules = "rules = ({ match = \"NOI?SE\"; library = \"*\"; action = \"drop\"; });";
    assert_only_noise_is_lost(command);
}

static void threads_that_share_a_buffer_tear_no_line(void **state) {
    (void)state;
    assert_lines_of_workers(observe_without_noise(threads_playing("share_a_buffer", "")));
}

static void exit_while_other_threads_print(void **state) {
    (void)state;
    for (size_t round = 0; round < 15; round++) {
        Command command = threads_playing("exit_while_printing", ways[round % COUNT_OF(ways)]);
        assert_text(observe_without_noise(command).result.err, "last words");
    }
}

static void write_does_not_wait_for_a_locked_stream(void **state) {
    (void)state;
    assert_only_noise_is_lost(threads_playing("write_while_stream_is_locked", ""));
}

typedef struct {
    const char *name;
    const char *steps[8];
} Script;

// "write:held" makes the shim start its timer thread.
static const Script scripts[] = {
    {"vfork_child_moves_none_of_its_parents_descriptors",
     {"redirect_in_vfork_child:NOISE as data\n", "write:NOISE\nkept\n", "stream:stderr",
      "write:NOISE\nkept\n"}},
    {"vfork_child_does_not_take_held_text",
     {"flushed:held", "redirect_in_vfork_child:data", "fputs: line\nNOISE\n"}},
    {"exit_of_a_vfork_child_does_not_end_filtering",
     {"fputs:held", "exit_in_vfork_child", "fputs: line\nNOI", "fputs:SE\n"}},
    {"closefrom_and_reuse",
     {"write:held", "close_and_reuse_all:NOISE as data\n", "write: line\nNOISE\n"}},
    {"shim_takes_no_low_descriptor", {"write:held", "note_free_number"}},
    {"unshare_finds_one_thread", {"write:held", "unshare_threads", "write: line\n"}},
    {"unshare_of_the_user_namespace", {"write:held", "unshare_user", "write: line\nNOISE\n"}},
    {"fork_finds_one_thread", {"write:held", "fork_and_note_threads"}},
    {"setuid_reaches_the_timer_thread", {"write:held", "setuid", "write: line\n"}},
};

static void process_behaves_as_without_the_shim(void **state) {
    const Script *script = *state;
    const char *host = build_host("safety/descriptors.c", "-O2");
    Command command = {.argv = joined(LIST(host, "write:NOISE\n"), script->steps),
                       .timeout_seconds = 60};
    // A thread that has been joined stays in the kernel's count for a moment, so one run is not
    // enough.
    for (int round = 0; round < 20; round++) {
        assert_only_noise_is_lost(command);
    }
}

static void route_to_a_file_survives_closefrom(void **state) {
    (void)state;
    const char *host = build_host("safety/descriptors.c", "-O2");
    Command command = {
        .argv = LIST(host, "write:NOISE 1\n", "close_and_reuse_all:data\n", "write:NOISE 2\n"),
        .rules = "rules = ({ contains = \"NOISE\"; action = \"route\"; to = \"file:routed\"; });"};
    assert_only_noise_is_lost(command);
    assert_text(read_file("routed"), "NOISE 1\nNOISE 2\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(fork_while_other_threads_print),
        E2E_TEST(cancelled_thread_leaves_no_lock_behind),
        E2E_TEST(dropped_write_is_still_a_cancellation_point),
        E2E_TEST(short_lived_threads_with_small_stacks_leak_nothing),
        E2E_TEST(printing_does_not_wait_for_dlopen),
        E2E_TEST(threads_that_share_a_buffer_tear_no_line),
        E2E_TEST(exit_while_other_threads_print),
        E2E_TEST(write_does_not_wait_for_a_locked_stream),
        E2E_TEST(route_to_a_file_survives_closefrom),
    };
    struct CMUnitTest rows[COUNT_OF(scripts)];
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        rows[i] = row_test(scripts[i].name, process_behaves_as_without_the_shim, &scripts[i]);
    }
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return failures + cmocka_run_group_tests(rows, NULL, NULL);
}

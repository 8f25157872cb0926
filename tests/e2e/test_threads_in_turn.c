// Threads that print strictly in turn, end, and end the process. Only a line with its newline
// overtakes other text, and what the shim does at a thread's end stays unseen.
#include <signal.h>

#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

static const char *const prints[] = {"write", "fputs", "fprintf", "flushed"};

static Command playing_built_with(const char *flags, const char *const *steps) {
    return (Command){
        .argv = joined(LIST(build_host("safety/waiting.c", flags), "write:NOISE\n"), steps),
        .rules = LONG_HOLD DROP_NOISE_ANYWHERE};
}

static Command playing(const char *const *steps) {
    return playing_built_with("-O2", steps);
}

static void assert_workers_piece_keeps_its_place(const char *print, const char *event) {
    Command command = playing(LIST(formatted("%s:Result: ", print), formatted("on:b:%s:42", print),
                                   event, formatted("%s: units\n", print)));
    assert_text(assert_only_noise_is_lost(command).result.out, "Result: 42 units\n");
}

// The state is the step that ends worker b.
static void piece_of_an_ending_thread_keeps_its_place(void **state) {
    for (size_t i = 0; i < COUNT_OF(prints); i++) {
        assert_workers_piece_keeps_its_place(prints[i], *state);
    }
}

// The state is a step that releases what worker b has flushed.
static void released_piece_keeps_its_place(void **state) {
    assert_workers_piece_keeps_its_place("write", *state);
    assert_workers_piece_keeps_its_place("flushed", *state);
}

static void buffered_piece_of_an_ended_thread_does_not_overtake_a_flushed_one(void **state) {
    (void)state;
    Command command = playing(LIST("write:first ", "on:b:fputs:second", "join:b"));
    assert_text(assert_only_noise_is_lost(command).result.out, "first second");
}

static void end_of_another_thread_leaves_a_threads_pieces_in_order(void **state) {
    (void)state;
    Command command = playing(LIST("flushed:1 ", "fputs:2 ", "on:b:fputs:3", "join:b"));
    assert_text(assert_only_noise_is_lost(command).result.out, "1 2 3");
}

static void pieces_of_an_ended_thread_keep_their_order_among_other_lines(void **state) {
    (void)state;
    Command command = playing(LIST("on:b:fputs:1 ", "fputs:main ", "on:b:fputs:2 ", "join:b",
                                   "fputs:line\n", "on:c:fputs:other\n", "join:c"));
    assert_text(assert_only_noise_is_lost(command).result.out, "1 main 2 line\nother\n");
}

// The frame is long enough to be shared, so that thread c's newline takes it along.
static void piece_behind_a_frame_does_not_overtake_its_threads_flushed_text(void **state) {
    (void)state;
    const char *frame = formatted("on:b:fputs:\n%01100d", 0);
    Command command = playing(LIST("on:c:nothing", "write:first ", frame, "fputs:second ",
                                   "on:c:fputs:\n", "on:c:flush", "join:b", "join:c"));
    assert_has(run_with_shim(command).out, "first second ");
}

static void buffered_end_of_a_line_follows_its_start_after_a_further_write(void **state) {
    (void)state;
    Command command = playing(LIST("on:b:nothing", "on:b:write:start ", "on:b:fputs:end\n",
                                   "on:b:write:more ", "flush", "on:b:write:\n", "join:b"));
    assert_text(assert_only_noise_is_lost(command).result.out, "start more end\n\n");
}

static void end_of_a_line_follows_its_start_behind_an_ended_threads_line(void **state) {
    (void)state;
    Command command = playing(LIST("in_thread:fputs:first\n", "write:start ", "fputs:end\n",
                                   "on:c:fputs:last\n", "on:c:flush", "join:c"));
    assert_text(assert_only_noise_is_lost(command).result.out, "start first\nend\nlast\n");
}

static void line_behind_an_ended_threads_line_is_not_flushed_early(void **state) {
    (void)state;
    Command command =
        playing(LIST("in_thread:fputs:first\n", "write:start ", "fputs:end\n", "write:written\n"));
    assert_text(assert_only_noise_is_lost(command).result.out, "start written\nfirst\nend\n");
}

static void pieces_of_successive_threads_keep_their_order(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(prints); i++) {
        Command command = playing(
            LIST(formatted("on:b:%s:1 ", prints[i]), formatted("on:c:%s:2 ", prints[i]),
                 formatted("on:d:%s:3 ", prints[i]), "join:d", "join:c", "join:b", "flushed:\n"));
        assert_text(assert_only_noise_is_lost(command).result.out, "1 2 3 \n");
    }
}

static void whole_line_overtakes_a_piece(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(prints); i++) {
        Command command = playing(LIST("on:b:nothing", formatted("%s:first ", prints[i]),
                                       formatted("on:b:%s:line\n", prints[i]), "join:b",
                                       formatted("%s:half\n", prints[i])));
        assert_output(run_without_shim(command), "NOISE\nfirst line\nhalf\n", "");
        assert_output(run_with_shim(command), "line\nfirst half\n", "");
    }
}

// As in printf("\n[worker %d] "), which is no frame of a protocol.
static void line_that_starts_in_the_call_that_ends_another_stays_whole(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(prints); i++) {
        Command command = playing(LIST(formatted("on:b:%s:started\n[worker b] ", prints[i]),
                                       formatted("on:c:%s:\n[worker c] ", prints[i]),
                                       formatted("on:b:%s:loaded\n", prints[i]),
                                       formatted("on:c:%s:saved\n", prints[i])));
        assert_has(run_without_shim(command).out, "[worker c] loaded\n");
        assert_output(run_with_shim(command), "started\n\n[worker b] loaded\n[worker c] saved\n",
                      "");
    }
}

// The allocator overwrites freed memory, so that a use of the closed FILE crashes.
static void file_may_be_closed_while_a_thread_that_printed_to_it_ends(void **state) {
    (void)state;
    const char *const texts[] = {"on:b:fputs:line\n", "on:b:fputs:piece", "on:b:flushed:piece"};
    const char *const closes[] = {"fclose", "freopen:/dev/null"};
    for (size_t text = 0; text < COUNT_OF(texts); text++) {
        for (size_t close = 0; close < COUNT_OF(closes); close++) {
            Command command = playing(LIST("open_copy", "on:b:fputs:worker ", texts[text], "lock",
                                           "start:b:end_thread", "await_blocked:b", "fputs:, main",
                                           "unlock", closes[close], "join:b", "write:\ndone\n"));
            command.env =
                LIST("GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.perturb=65");
            assert_has(assert_only_noise_is_lost(command).result.out, ", main\ndone\n");
        }
    }
}

static void piece_of_an_ended_thread_is_not_dropped_with_anothers_noise(void **state) {
    (void)state;
    const char *const afterwards[] = {"nothing", "flush"};
    for (size_t i = 0; i < COUNT_OF(afterwards); i++) {
        Command command = playing(LIST("fputs:NOISE ", "in_thread:fputs:result=42", afterwards[i],
                                       "fputs: and more\n", "fputs:NOISE\n"));
        assert_text(run_with_shim(command).out, "NOISE result=42 and more\n");
    }
}

static void handlers_buffered_line_is_not_dropped_with_the_noise_that_it_interrupts(void **state) {
    (void)state;
    Command command = playing(LIST("fputs:NOISE ", "in_handler:fputs:caught\n"));
    assert_text(run_with_shim(command).out, "NOISE caught\n");
}

// The state names the call. The host exits with another status if that call returns.
static void signal_to_own_process_ends_it_at_once(void **state) {
    const char *terminate = formatted("on:b:terminate:%s", (const char *)*state);
    const char *const earlier[] = {"write:main's piece", "on:b:write:piece", "write:end\n"};
    for (size_t i = 0; i < COUNT_OF(earlier); i++) {
        Command command = playing(LIST("write:held ", earlier[i], terminate));
        assert_killed(assert_only_noise_is_lost(command).result, SIGTERM);
    }
}

// The handler may have interrupted malloc, which starting the timer's thread would call.
static void handler_without_unwind_tables_starts_no_thread(void **state) {
    (void)state;
    Command command = playing_built_with("-O2 -fno-asynchronous-unwind-tables -fno-unwind-tables",
                                         LIST("in_handler:write:piece", "note_threads"));
    assert_text(assert_only_noise_is_lost(command).notes, "threads 1\n");
}

static void child_of_pidfd_spawn_does_not_overtake(void **state) {
    (void)state;
    const char *const spawns[] = {"spawn_by_pidfd:pidfd_spawn", "spawn_by_pidfd:pidfd_spawnp"};
    for (size_t i = 0; i < COUNT_OF(spawns); i++) {
        Observation seen = assert_only_noise_is_lost(playing(LIST("write:Starting: ", spawns[i])));
        if (has_text(seen.notes, "unsupported")) {
            skip_because("this glibc or kernel has no pidfd_spawn");
        }
        assert_text(seen.result.out, "Starting: child\n");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        row_test("piece_at_thread_end", piece_of_an_ending_thread_keeps_its_place, "join:b"),
        row_test("piece_at_cancellation", piece_of_an_ending_thread_keeps_its_place, "cancel:b"),
        row_test("piece_at_fork", released_piece_keeps_its_place, "on:b:in_child:nothing"),
        row_test("piece_at_posix_spawn", released_piece_keeps_its_place, "on:b:spawn_echo"),
        row_test("piece_at_fsync", released_piece_keeps_its_place, "on:b:fsync"),
        row_test("piece_at_poll", released_piece_keeps_its_place, "on:b:poll_own_pipe"),
        E2E_TEST(buffered_piece_of_an_ended_thread_does_not_overtake_a_flushed_one),
        E2E_TEST(end_of_another_thread_leaves_a_threads_pieces_in_order),
        E2E_TEST(pieces_of_an_ended_thread_keep_their_order_among_other_lines),
        E2E_TEST(piece_behind_a_frame_does_not_overtake_its_threads_flushed_text),
        E2E_TEST(buffered_end_of_a_line_follows_its_start_after_a_further_write),
        E2E_TEST(end_of_a_line_follows_its_start_behind_an_ended_threads_line),
        E2E_TEST(line_behind_an_ended_threads_line_is_not_flushed_early),
        E2E_TEST(pieces_of_successive_threads_keep_their_order),
        E2E_TEST(piece_of_an_ended_thread_is_not_dropped_with_anothers_noise),
        E2E_TEST(handlers_buffered_line_is_not_dropped_with_the_noise_that_it_interrupts),
        E2E_TEST(whole_line_overtakes_a_piece),
        E2E_TEST(line_that_starts_in_the_call_that_ends_another_stays_whole),
        E2E_TEST(file_may_be_closed_while_a_thread_that_printed_to_it_ends),
        row_test("kill", signal_to_own_process_ends_it_at_once, "kill"),
        row_test("kill_own_group", signal_to_own_process_ends_it_at_once, "kill_own_group"),
        row_test("killpg", signal_to_own_process_ends_it_at_once, "killpg"),
        row_test("sigqueue", signal_to_own_process_ends_it_at_once, "sigqueue"),
        row_test("raise", signal_to_own_process_ends_it_at_once, "raise"),
        E2E_TEST(handler_without_unwind_tables_starts_no_thread),
        E2E_TEST(child_of_pidfd_spawn_does_not_overtake),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

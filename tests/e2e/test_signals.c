// Signal handlers may print, jump and exit, and the host's signals stay its own.
#include <string.h>

#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

static const char *const ways[] = {"write", "printf", "flushed"};

static Observation weather_storm(const char *scenario, const char *way, Channel channel) {
    Observation seen =
        observe((Command){.argv = LIST(build_host("safety/signal_storm.c", "-O2"), scenario, way),
                          .shim = true,
                          .rules = DROP_NOISE_ANYWHERE,
                          .out = channel,
                          .timeout_seconds = 60});
    assert_exited(seen.result, 0);
    return seen;
}

static void handler_that_writes_loses_no_line(void **state) {
    (void)state;
    const Channel channels[] = {TO_PIPE, TO_FILE};
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        for (size_t channel = 0; channel < COUNT_OF(channels); channel++) {
            Observation seen = weather_storm("write_from_handler", ways[way], channels[channel]);
            assert_numbered_lines(seen.result.out, "tick", noted_number(seen.notes, "ticks"));
            assert_numbered_lines(seen.result.out, "main", noted_number(seen.notes, "lines"));
            assert_lacks(seen.result.out, "NOISE");
        }
    }
}

static Bytes without_marks(Bytes bytes) {
    char *rest = test_memory(bytes.size + 1);
    size_t size = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        if (bytes.data[i] != '#') {
            rest[size++] = bytes.data[i];
        }
    }
    return (Bytes){rest, size};
}

static void handler_that_writes_into_a_held_line_loses_no_byte(void **state) {
    (void)state;
    Observation seen = weather_storm("write_pieces_from_handler", "write", TO_FILE);
    assert_int_equal(count_text(seen.result.out, "#"), noted_number(seen.notes, "marks"));
    assert_bytes(without_marks(seen.result.out),
                 numbered_lines("main", noted_number(seen.notes, "lines")));
}

static Bytes without_repeats(Bytes bytes) {
    Lines lines = split_lines(bytes);
    Buffer rest = {0};
    for (size_t i = 0; i < lines.count; i++) {
        if (i == 0 || strcmp(lines.line[i], lines.line[i - 1]) != 0) {
            append_text(&rest, lines.line[i]);
            append_text(&rest, "\n");
        }
    }
    return rest.bytes;
}

// A jump from inside a hook could leave a lock taken, which would hang the other thread, or the
// mark of re-entry set, which would let all later noise through.
static void jump_out_of_a_handler_leaves_the_shim_working(void **state) {
    (void)state;
    const Channel channels[] = {TO_PIPE, TO_FILE};
    for (size_t channel = 0; channel < COUNT_OF(channels); channel++) {
        Observation seen = weather_storm("jump_from_handler", "write", channels[channel]);
        Bytes lines = numbered_lines("main", noted_number(seen.notes, "lines"));
        // The last jump may cut off the call that wrote one more line.
        Bytes out = without_repeats(seen.result.out);
        assert_true(out.size > lines.size);
        assert_bytes(((Bytes){out.data, lines.size}), lines);
        assert_matches(bytes_of(out.data + lines.size),
                       "^(main [0-9]+\n)?thread afterwards\njumper afterwards\n$");
    }
}

// Most runs interrupt a hook, whose state _exit then finds half changed.
static void handler_that_exits_gets_its_last_words_out(void **state) {
    (void)state;
    for (size_t round = 0; round < 30; round++) {
        const char *way = ways[round % COUNT_OF(ways)];
        Result result = weather_storm("exit_from_handler", way, TO_FILE).result;
        assert_text(result.err, "goodbye");
        assert_bytes(result.out, numbered_lines("main", count_text(result.out, "\n")));
    }
}

static void handlers_line_is_not_dropped_with_the_noise_that_it_interrupts(void **state) {
    (void)state;
    const char *rules =
        LONG_HOLD "rules = ({ contains = \"NOISE\"; action = \"drop\"; },"
                  "{ match = \"^begin\"; block = { lines = 2; }; action = \"drop\"; });";
    const char *const starts[] = {"NOISE ", "begin ", "begin\n"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        const char *const *argv =
            LIST(build_host("safety/signal_state.c", "-O0"), formatted("write:%s", starts[i]),
                 "write_from_handler", "write:end\nNOISE\n");
        assert_output(run_with_shim((Command){.argv = argv, .rules = rules}),
                      formatted("%shandler\nend\n", starts[i]), "");
    }
}

typedef struct {
    const char *name;
    const char *steps[6];
} Script;

// "write:held" makes the shim start its timer and set its crash handlers.
static const Script scripts[] = {
    {"crash_signals_look_unhandled", {"note_actions", "write:held", "note_actions"}},
    {"signal_returns_the_default", {"write:held", "set_actions:own", "note_actions"}},
    {"old_forms_of_signal_return_the_default", {"write:held", "set_in_old_ways", "send:TERM"}},
    {"earlier_handler_stays", {"set_actions:own", "write:held", "note_actions", "send:SEGV"}},
    {"later_handler_wins", {"write:held", "set_actions:own", "write:\nagain", "send:SEGV"}},
    {"ignored_signal_stays_ignored", {"set_actions:ignored", "write:held", "send:SEGV"}},
    {"exec_inherits_ignored_signals", {"set_actions:ignored", "write:held", "exec:note_actions"}},
    {"sent_crash_signal_kills", {"write:held", "send:SEGV", "write:survived\n"}},
    {"sigterm_kills", {"write:line\n", "send:TERM", "write:survived\n"}},
    {"handler_sees_the_real_fault", {"write:held", "fault_with_information"}},
    {"runtime_reports_its_stack_overflow", {"write:held", "overflow_stack"}},
    {"mask_is_unchanged", {"write:held", "note_mask", "exec:note_mask"}},
    {"timer_thread_takes_no_signal", {"write:held", "block_and_collect"}},
    {"host_has_no_extra_child", {"write:held", "note_children"}},
};

static void signals_behave_as_without_the_shim(void **state) {
    const Script *script = *state;
    const char *host = build_host("safety/signal_state.c", "-O0");
    assert_only_noise_is_lost(
        (Command){.argv = joined(LIST(host, "write:NOISE\n"), script->steps)});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(handler_that_writes_loses_no_line),
        E2E_TEST(handler_that_writes_into_a_held_line_loses_no_byte),
        E2E_TEST(handlers_line_is_not_dropped_with_the_noise_that_it_interrupts),
        E2E_TEST(jump_out_of_a_handler_leaves_the_shim_working),
        E2E_TEST(handler_that_exits_gets_its_last_words_out),
    };
    struct CMUnitTest rows[COUNT_OF(scripts)];
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        rows[i] = row_test(scripts[i].name, signals_behave_as_without_the_shim, &scripts[i]);
    }
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return failures + cmocka_run_group_tests(rows, NULL, NULL);
}

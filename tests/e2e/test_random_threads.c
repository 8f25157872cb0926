// Random scripts in which threads start, print, fork, take signals, close files, are cancelled and
// end, while the reader stalls. The checks hold for every interleaving, and are made on the run
// without the shim too. The library here is the one that asserts its invariants.
#include <stdio.h>
#include <unistd.h>

#include "tests/e2e/seeds.h"
#include "tests/e2e/thread_script.h"
#include "tests/support/baseline.h"

#define DROP_MARK_ANYWHERE "rules = ({ contains = \"" NOISE_MARK "\"; action = \"drop\"; });"
#define DROP_MARK_AT_START "rules = ({ match = \"^" NOISE_MARK "\"; action = \"drop\"; });"

enum {
    DEFAULT_SEEDS = 18,
    HANG_SECONDS = 60,
    STALL_MICROSECONDS = 8000,
};

typedef struct {
    const char *name;
    ScriptKind kind;
    const char *rules;
} Setting;

static const Setting settings[] = {
    {"whole_lines_unanchored", WHOLE_LINES, LONG_HOLD DROP_MARK_ANYWHERE},
    {"whole_lines_anchored", WHOLE_LINES, LONG_HOLD DROP_MARK_AT_START},
    {"any_text", ANY_TEXT, DROP_MARK_ANYWHERE},
    {"any_text_eager_timer", ANY_TEXT, "hold_ms = 1;" DROP_MARK_AT_START},
    {"any_text_holding_off", ANY_TEXT, "hold_ms = 0;" DROP_MARK_ANYWHERE},
    {"pieces_in_turn", PIECES_IN_TURN, LONG_HOLD DROP_MARK_ANYWHERE},
    {"pieces_in_turn_eager_timer", PIECES_IN_TURN, "hold_ms = 1;" DROP_MARK_AT_START},
};

// The script that is being checked. It is still set at the end of a test that has failed.
static const Script *current_script;
static size_t current_seed;
static const char *current_run;

static const char *script_host(void) {
    return build_host("safety/random_threads.c", "-O2");
}

static int report_failed_script(void **state) {
    if (current_script != NULL) {
        fprintf(stderr, "The run %s failed. SEEDS=%zu-%zu repeats its script:\n", current_run,
                current_seed, current_seed);
        for (size_t i = 0; i < current_script->step_count; i++) {
            fprintf(stderr, "'%s' ", current_script->steps[i]);
        }
        fputc('\n', stderr);
    }
    current_script = NULL;
    return end_test(state);
}

static Result run_with_stalls(Command command) {
    Process *process = start(command);
    for (int stall = 0; stall < 2; stall++) {
        usleep(STALL_MICROSECONDS);
        read_for(process, 0);
    }
    return finish(process);
}

static Bytes only_letter(Bytes text, int letter) {
    Buffer found = {0};
    append_text(&found, "");
    for (size_t i = 0; i < text.size; i++) {
        if (tolower((unsigned char)text.data[i]) == letter) {
            append_bytes(&found, &text.data[i], 1);
        }
    }
    return found.bytes;
}

static Bytes printed_by(const Script *script, int stream, int letter) {
    Bytes printed = script->printed[stream][letter - 'a'].bytes;
    return printed.size > 0 ? printed : bytes_of("");
}

static void assert_each_text_arrived_in_order(const Script *script, int stream, Bytes output) {
    size_t newlines = 0;
    for (int letter = 'a'; letter <= 'z'; letter++) {
        Bytes printed = printed_by(script, stream, letter);
        assert_bytes(only_letter(output, letter), only_letter(printed, letter));
        newlines += count_text(printed, "\n");
    }
    if (script->kind != WHOLE_LINES) {
        assert_int_equal(count_text(output, "\n"), newlines);
    }
}

static void assert_lines_are_whole(const Script *script, int stream, Bytes output) {
    Lines lines = split_lines(output);
    size_t found = 0;
    for (int letter = 'a'; letter <= 'z'; letter++) {
        Buffer own_lines = {0};
        append_text(&own_lines, "");
        for (size_t i = 0; i < lines.count; i++) {
            if (tolower((unsigned char)lines.line[i][0]) == letter) {
                append_text(&own_lines, formatted("%s\n", lines.line[i]));
            }
        }
        assert_bytes(own_lines.bytes, printed_by(script, stream, letter));
        found += own_lines.bytes.size;
    }
    assert_lacks(output, "#");
    assert_int_equal(found, output.size);
}

static void assert_nothing_is_lost(const Script *script, Result result) {
    assert_exited(result, 0);
    assert_each_text_arrived_in_order(script, 0, result.out);
    assert_each_text_arrived_in_order(script, 1, result.err);
}

static void check_script(const Script *script, Command command) {
    current_run = "without the shim";
    Result baseline = run(command);
    assert_nothing_is_lost(script, baseline);

    current_run = "under the shim";
    command.env = LIST("LD_PRELOAD=" CHECKED_LIBQUIET);
    Result result = command.out == TO_PIPE ? run_with_stalls(command) : run(command);
    assert_nothing_is_lost(script, result);
    if (script->kind == WHOLE_LINES) {
        assert_lines_are_whole(script, 0, result.out);
        assert_lines_are_whole(script, 1, result.err);
    } else if (script->kind == PIECES_IN_TURN) {
        assert_same_result(result, baseline);
    }
}

static void check_seed(const Setting *setting, size_t seed) {
    // A reopened file would overwrite what its copies write, unless they all append.
    const Channel channels[] = {TO_PIPE, TO_APPEND_FILE, TO_TERMINAL};
    Channel channel = channels[seed % COUNT_OF(channels)];
    Script *script = test_memory(sizeof *script);
    script->kind = setting->kind;
    script->merged = seed % 2 == 0;
    // A child may overtake other threads' pieces, and on a terminal it may tear a line.
    script->children_print =
        setting->kind == ANY_TEXT || (setting->kind == WHOLE_LINES && channel != TO_TERMINAL);
    make_script(script, seed);

    current_script = script;
    current_seed = seed;
    check_script(script, (Command){.argv = joined(LIST(script_host()), script->steps),
                                   .rules = setting->rules,
                                   .out = channel,
                                   .err = channel,
                                   .merged = script->merged,
                                   .timeout_seconds = HANG_SECONDS});
    current_script = NULL;
}

static void keeps_its_promises(void **state) {
    const Setting *setting = *state;
    Command noise = {.argv = LIST(script_host(), "write:" NOISE_MARK "\n"),
                     .rules = setting->rules,
                     .env = LIST("LD_PRELOAD=" CHECKED_LIBQUIET)};
    assert_output(run(noise), "", "");

    Seeds seeds = wanted_seeds(DEFAULT_SEEDS);
    for (size_t seed = seeds.first; seed < seeds.end; seed++) {
        check_seed(setting, seed);
        free_harness_resources();
    }
}

int main(void) {
    struct CMUnitTest tests[COUNT_OF(settings)];
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        tests[i] = row_test(settings[i].name, keeps_its_promises, &settings[i]);
        tests[i].teardown_func = report_failed_script;
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}

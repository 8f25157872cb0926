// What holds for all presets, and the rules that depend on more than one line's text.
#include <glob.h>
#include <string.h>

#include "tests/support/e2e.h"

#define QUIET(...) LIST((QUIET_COMMAND), __VA_ARGS__)
#define TRIALS SOURCE_DIR "/tests/presets/"

static Lines listed_presets(void) {
    const Lines listed = split_lines(run((Command){.argv = QUIET("presets")}).out);
    assert_true(listed.count > 0);
    return listed;
}

static const char *first_word(const char *line) {
    return formatted("%.*s", (int)strcspn(line, " "), line);
}

static Bytes text_of_preset(const char *name) {
    return run((Command){.argv = QUIET("presets", name)}).out;
}

// The others decide every line on stdout.
static bool hides_noise(const char *name) {
    return strncmp(name, "json", strlen("json")) != 0;
}

static const char *all_that_hide_noise(void) {
    const Lines listed = listed_presets();
    Buffer config = {0};
    for (size_t i = 0; i < listed.count; i++) {
        const char *name = first_word(listed.line[i]);
        if (hides_noise(name)) {
            append_text(&config, formatted("%s@%s", config.bytes.size > 0 ? ":" : "", name));
        }
    }
    return config.bytes.data;
}

static Bytes filtered(const char *config, const char *log) {
    const Result result = run((Command){.argv = QUIET("filter", "--stream", "stderr"),
                                        .env = LIST(formatted("QUIET_CONFIG=%s", config)),
                                        .input = log});
    assert_exited(result, 0);
    return result.out;
}

// Appends the strings of the list that `at` is in, each as a line, with an unrelated line after it.
static void append_strings(Buffer *log, const char *at) {
    for (at += strcspn(at, "\"]"); *at == '"'; at += strcspn(at, "\"]")) {
        for (at++; *at != '"'; at++) {
            const bool is_escape = *at == '\\';
            at += is_escape;
            append_bytes(log, is_escape && *at == 'n' ? "\n" : at, 1);
        }
        at++;
        append_text(log, "\nthe program goes on\n");
    }
}

// `quiet check` only shows that a counterexample escapes its own rule.
static void no_preset_hides_any_presets_failures(void **state) {
    (void)state;
    const char *const key = " counterexamples = [";
    const Lines listed = listed_presets();
    Buffer log = {0};
    for (size_t i = 0; i < listed.count; i++) {
        const char *name = first_word(listed.line[i]);
        const char *text = hides_noise(name) ? text_of_preset(name).data : "";
        for (const char *at = strstr(text, key); at != NULL; at = strstr(at + 1, key)) {
            append_strings(&log, at);
        }
    }
    assert_has(log.bytes, "(_snd_pcm_hw_open) Unknown field port\n");
    assert_has(log.bytes, "Some nodes were not assigned to the preferred execution providers");
    assert_bytes(filtered(all_that_hide_noise(), log.bytes.data), log.bytes);
}

static void all_presets_together_pass_the_check(void **state) {
    (void)state;
    const char *config = formatted("QUIET_CONFIG=%s:@jsonrpc", all_that_hide_noise());
    const Result result = run((Command){.argv = QUIET("check"), .env = LIST(config)});
    assert_exited(result, 0);
    assert_text(result.err, "");
}

static bool has_trial(const char *name) {
    glob_t found;
    const bool any = glob(formatted(TRIALS "%s{,.*}.sh", name), GLOB_BRACE, NULL, &found) == 0;
    globfree(&found);
    return any;
}

static void the_list_says_how_each_was_tried(void **state) {
    (void)state;
    const Bytes manual = read_file(SOURCE_DIR "/docs/presets.md");
    const Lines listed = listed_presets();
    for (size_t i = 0; i < listed.count; i++) {
        const char *name = first_word(listed.line[i]);
        const char *expected = "  Run against the library$";
        if (strcmp(name, "floods") == 0) {
            expected = "  Run against generated floods$";
        } else if (!has_trial(name)) {
            expected = "  Only read from its source$";
        } else if (has_text(text_of_preset(name), "# Not provoked")) {
            expected = "  Run against the library, in part$";
        }
        assert_matches(bytes_of(listed.line[i]), expected);
        assert_has(manual, formatted("\n| `%s` |", name));
    }
}

// scripts/try-presets runs all trials. These need nothing that the other tests do not.
static void trials_pass_against_real_libraries(void **state) {
    (void)state;
    assert_output(run((Command){.argv = LIST((TRIALS "try"), (QUIET_COMMAND), "libpng")}), "", "");
    assert_output(run((Command){.argv = LIST((TRIALS "try"), (QUIET_COMMAND), "hdf5")}), "", "");
    assert_output(run((Command){.argv = LIST((TRIALS "try"), (QUIET_COMMAND), "json-wrap")}), "",
                  "");
}

static void a_repeat_count_shares_the_fate_of_its_line(void **state) {
    (void)state;
    const char *noise = "[mp3 @ 0x55] Estimating duration from bitrate, this may be inaccurate\n";
    const char *error = "[h264 @ 0x55a4c0] no frame!\n    Last message repeated 3 times\n";
    const char *counts = "    Last message repeated 1 times\r    Last message repeated 2 times\n";
    assert_text(filtered("@ffmpeg", formatted("%s%s%s", noise, counts, error)), error);

    // A block would have ended by the time that this count comes.
    const char *script = formatted("printf '%s' >&2; sleep 1.2; printf '%s' >&2", noise, counts);
    assert_output(
        run((Command){.shell = script, .shim = true, .env = LIST("QUIET_CONFIG=@ffmpeg")}), "", "");
}

static void a_one_way_device_is_hidden_only_amid_probes(void **state) {
    (void)state;
    const char *probe = "ALSA lib pcm.c:2666:(snd_pcm_open_noupdate) Unknown PCM cards.pcm.rear\n";
    const char *one_way = "ALSA lib pcm_dmix.c:957:(snd_pcm_dmix_open) The dmix plugin supports "
                          "only playback stream\n";
    assert_text(filtered("@alsa", formatted("%s%s", probe, one_way)), "");
    assert_text(filtered("@alsa", one_way), one_way);
}

static void a_test_runners_dots_are_not_llamas(void **state) {
    (void)state;
    const char *loading = "load_tensors:   CPU_Mapped model buffer size =     0.35 MiB\n";
    const char *dots = "................\n";
    assert_text(filtered("@llama", formatted("%s%s%s", loading, dots, dots)), dots);
}

static void the_reason_for_miopens_failure_stays_once(void **state) {
    (void)state;
    const char *reason = "MIOpen(HIP): Warning [IsEnoughWorkspace] [EvaluateInvokers] Solver "
                         "<GemmFwdRest>, workspace required: 256, provided ptr: 0 size: 0\n";
    assert_text(filtered("@rocm", repeated(reason, 3)), reason);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(no_preset_hides_any_presets_failures),
        E2E_TEST(all_presets_together_pass_the_check),
        E2E_TEST(the_list_says_how_each_was_tried),
        E2E_TEST(trials_pass_against_real_libraries),
        E2E_TEST(a_repeat_count_shares_the_fate_of_its_line),
        E2E_TEST(a_one_way_device_is_hidden_only_amid_probes),
        E2E_TEST(a_test_runners_dots_are_not_llamas),
        E2E_TEST(the_reason_for_miopens_failure_stays_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

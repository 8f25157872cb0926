// A library's message is found behind a progress bar, and the bar stays as it was.
#include <string.h>

#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

#define DROP_WARNING "rules = ({ match = \"^warning: \"; action = \"drop\"; });"

typedef struct {
    const char *name;
    const char *rules;
    const char *steps[8];
    const char *expected;
} Story;

static const Story stories[] = {
    {"bar_that_is_out", DROP_WARNING, {"\r1", "lib:warning: x\n", "\r2\n"}, "\r1\r2\n"},
    {"bar_that_is_held",
     LONG_HOLD DROP_NOISE_ANYWHERE,
     {"\r1", "lib:NOISE\n", "\r2\n"},
     "\r1\r2\n"},
    {"bar_that_the_timer_has_released",
     DROP_NOISE_ANYWHERE,
     {"\r1", "pause", "lib:NOISE\n", "\r2\n"},
     "\r1\r2\n"},
    {"message_in_pieces",
     LONG_HOLD DROP_WARNING,
     {"Loading... ", "lib:warn", "lib:ing: x", "lib:\n", "lib:warning: y\n", "done\n"},
     "Loading... done\n"},
    {"library_rule",
     "rules = ({ library = \"libbar*\"; action = \"drop\"; });",
     {"1", "lib:anything\n", "2\n"},
     "12\n"},
    {"formatted_message_follows_the_bar",
     "rules = ({ match = \"^warning\"; action = \"keep\"; format = \"<{message}>\"; });",
     {"1", "lib:warning: x\n", "2\n"},
     "1<warning: x>\n2\n"},
    {"block",
     LONG_HOLD
     "rules = ({ match = \"^begin\"; block = { until = \"^end\"; }; action = \"drop\"; });",
     {"1", "lib:begin\n", "lib:inside\n", "lib:end\n", "2\n"},
     "12\n"},
    {"message_that_no_rule_wants", DROP_WARNING, {"1", "lib:error: x\n", "2\n"}, "1error: x\n2\n"},
    {"joined_line_is_filtered_otherwise",
     LONG_HOLD DROP_NOISE_ANYWHERE,
     {"NOI", "lib:SE\n", "kept\n"},
     "kept\n"},
    {"one_object_is_never_cut_up",
     DROP_WARNING,
     {"lib:see ", "lib:warning: x\n", "see ", "warning: y\n"},
     "see warning: x\nsee warning: y\n"},
    {"line_that_the_program_ends_stays",
     DROP_WARNING,
     {"1", "lib:warning: x", "\n"},
     "1warning: x\n"},
    {"programs_message_is_not_singled_out",
     DROP_WARNING,
     {"lib:1", "warning: x\n"},
     "1warning: x\n"},
};

static void gives_what_is_expected(void **state) {
    const Story *story = *state;
    const char *host =
        build_host("output/bar.c", build_library("output/bar_vendor.c", "libbar.so", "-O0"));
    Command command = {.argv = joined(LIST(host), story->steps), .rules = story->rules};
    assert_output(run_with_shim(command), "", story->expected);
    command.argv = joined(LIST(host, "stdout"), story->steps);
    assert_output(run_with_shim(command), story->expected, "");
}

static Bytes without_warnings(Bytes output) {
    Buffer rest = {0};
    const char *at = output.data;
    for (const char *warning = NULL; (warning = strstr(at, "libpng warning")) != NULL;) {
        append_bytes(&rest, at, (size_t)(warning - at));
        at = strchr(warning, '\n') + 1;
    }
    append_text(&rest, at);
    return rest.bytes;
}

static void libpng_is_quiet_behind_tqdm(void **state) {
    (void)state;
    const char *make_image = SOURCE_DIR "/tests/real-libraries/libpng/make_image.py";
    assert_exited(run((Command){.argv = LIST("/usr/bin/python3", make_image)}), 0);
    const Channel channels[] = {TO_PIPE, TO_TERMINAL};
    for (size_t i = 0; i < COUNT_OF(channels) * 2; i++) {
        // With the pause, each frame of the bar has been released by the time libpng prints.
        Command command = {.argv = LIST("/usr/bin/python3",
                                        SOURCE_DIR "/tests/hosts/output/load_images.py",
                                        i % 2 == 0 ? "0" : "0.07"),
                           .env = LIST("QUIET_CONFIG=@libpng"),
                           .err = channels[i / 2]};
        Result baseline = run_without_shim(command);
        assert_int_equal(count_text(baseline.err, "|libpng warning"), 20);
        assert_output(run_with_shim(command), "", without_warnings(baseline.err).data);
    }
}

int main(void) {
    struct CMUnitTest tests[COUNT_OF(stories) + 1] = {E2E_TEST(libpng_is_quiet_behind_tqdm)};
    for (size_t i = 0; i < COUNT_OF(stories); i++) {
        tests[i + 1] = row_test(stories[i].name, gives_what_is_expected, &stories[i]);
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}

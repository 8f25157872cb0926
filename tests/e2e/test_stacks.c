// Finding who printed never harms the host, and never names the wrong library.
#include "tests/support/e2e.h"

// Marks what has libouter further out on the stack.
static const char RULES[] =
    "rules = ({ library = \"libouter*\"; action = \"keep\"; format = \"{library}+: {message}\"; },"
    "         { match = \"^(\\w+ ?)+$\"; action = \"keep\"; format = \"{library}: {message}\"; });";

static const char REACHES_OUTER[] = "libinner.so+: first\nlibinner.so+: again\n";
static const char STOPS_SHORT[] = "libinner.so: first\nlibinner.so: again\n";
static const char PRINTED_TWICE[] = "libinner.so: first\nstacks: in pieces\nlibinner.so: again\n";

static void provide(const char *name, const char *source, const char *flags) {
    const char *path = build_library(formatted("stacks/%s", source), "lib.so", flags);
    assert_exited(run((Command){.argv = LIST("install", "-D", path, name)}), 0);
}

static Result play_with(const char *rules, const char *scenario, const char *option) {
    provide("libinner.so", "frames.c", "-O2");
    provide("libouter.so", "outer.c", "-O2");
    const char *host = build_host("stacks/stacks.c", "-O1 -ldl");
    return run_with_shim((Command){.argv = LIST(host, scenario, option), .rules = rules});
}

static void assert_prints(const char *scenario, const char *option, const char *expected) {
    assert_output(play_with(RULES, scenario, option), "", expected);
}

static void walk_passes_frames_of_every_shape(void **state) {
    (void)state;
    const char *const flags[] = {"-O0", "-O2", "-O2 -fno-omit-frame-pointer -fexceptions"};
    const char *const shapes[] = {"plain", "realigned", "large", "deep"};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        provide("libframes.so", "frames.c", flags[i]);
        for (size_t j = 0; j < COUNT_OF(shapes); j++) {
            assert_prints("shaped_frame", formatted("through_%s", shapes[j]), REACHES_OUTER);
        }
    }
}

static void via_looks_beyond_the_program_however_deep(void **state) {
    (void)state;
    provide("libframes.so", "frames.c", "-O2");
    assert_prints("callback", "through_deep", "stacks: first\nstacks: again\n");
    const char *rules = "rules = ({ via = \"libouter*\"; action = \"drop\"; });";
    assert_output(play_with(rules, "callback", "through_deep"), "", "");
}

static void walk_ends_in_code_without_tables(void **state) {
    (void)state;
    provide("libbare.so", "frames.c", "-O2 -fno-asynchronous-unwind-tables -fno-unwind-tables");
    assert_prints("without_tables", "", STOPS_SHORT);
    assert_prints("generated_code", "", STOPS_SHORT);
}

static void hand_made_stack_may_end_in_anything(void **state) {
    (void)state;
    provide("libframes.so", "frames.c", "-O2");
    const char *const endings[] = {"nothing", "nowhere", "unreadable", "data", "function"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        assert_prints("hand_made_stack", endings[i], PRINTED_TWICE);
        const char *rules = "rules = ({ via = \"libabsent*\"; action = \"drop\"; });";
        assert_output(play_with(rules, "hand_made_stack", endings[i]), "",
                      "first\nin pieces\nagain\n");
    }
}

static void coroutine_and_smallest_thread_are_walked(void **state) {
    (void)state;
    assert_prints("coroutine", "", PRINTED_TWICE);
    assert_prints("small_stack", "", PRINTED_TWICE);
}

static void handler_is_not_called_by_what_it_interrupted(void **state) {
    (void)state;
    provide("libframes.so", "frames.c", "-O2");
    const char *rules = "rules = ({ via = \"libouter*\"; action = \"drop\"; });";
    assert_output(play_with(rules, "handler", "in place"), "", "first\nagain\n");
    assert_output(play_with(rules, "handler", "aside"), "", "first\nagain\n");
    assert_prints("handler", "aside", STOPS_SHORT);
}

static void walk_does_not_wait_for_the_loader(void **state) {
    (void)state;
    assert_prints("loader_locked", "",
                  formatted("%slibinner.so: in the callback\n", PRINTED_TWICE));
}

static void library_at_a_reused_address_is_not_its_predecessor(void **state) {
    (void)state;
    provide("libone.so", "frames.c", "-O2");
    provide("libtwo.so", "frames.c", "-O2");
    provide("rebuilt/libtwo.so", "frames.c", "-O2 -DPADDING=232");
    assert_prints("address_reused", "",
                  "libone.so+: first\nlibone.so+: again\nlibtwo.so+: first\nlibtwo.so+: again\n"
                  "libtwo.so+: first\nlibtwo.so+: again\n");
}

static void library_is_found_while_others_are_unloaded(void **state) {
    (void)state;
    provide("libone.so", "frames.c", "-O2");
    provide("libtwo.so", "frames.c", "-O2");
    provide("libframes.so", "frames.c", "-O2");
    const char *rules = "rules = ({ library = \"libouter*\"; action = \"drop\"; });";
    assert_output(play_with(rules, "unloading_meanwhile", ""), "", "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(walk_passes_frames_of_every_shape),
        E2E_TEST(via_looks_beyond_the_program_however_deep),
        E2E_TEST(walk_ends_in_code_without_tables),
        E2E_TEST(hand_made_stack_may_end_in_anything),
        E2E_TEST(coroutine_and_smallest_thread_are_walked),
        E2E_TEST(handler_is_not_called_by_what_it_interrupted),
        E2E_TEST(walk_does_not_wait_for_the_loader),
        E2E_TEST(library_at_a_reused_address_is_not_its_predecessor),
        E2E_TEST(library_is_found_while_others_are_unloaded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// Finding who printed never harms the host, and never names the wrong library.
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

// Marks what has libouter further out on the stack.
static const char RULES[] =
    "rules = ({ library = \"libouter*\"; action = \"keep\"; format = \"{library}+: {message}\"; },"
    "         { match = \"^(\\w+ ?)+$\"; action = \"keep\"; format = \"{library}: {message}\"; });";

static const char WITHOUT_TABLES[] = "-O2 -fno-asynchronous-unwind-tables -fno-unwind-tables";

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
    provide("libbare.so", "frames.c", WITHOUT_TABLES);
    assert_prints("without_tables", "", STOPS_SHORT);
    assert_prints("generated_code", "print_here", STOPS_SHORT);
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

// With the allocator as a library, and linked into the program.
static void assert_with_own_allocator(const char *scenario, const char *option,
                                      const char *expected) {
    provide("libinner.so", "frames.c", "-O2");
    provide("libbare.so", "frames.c", WITHOUT_TABLES);
    const char *const allocators[] = {build_library("stacks/allocator.c", "liballocator.so", "-O2"),
                                      SOURCE_DIR "/tests/hosts/stacks/allocator.c"};
    for (size_t i = 0; i < COUNT_OF(allocators); i++) {
        const char *host =
            build_host("stacks/allocating.c", formatted("-O2 %s -ldl", allocators[i]));
        const Command command = {.argv = LIST(host, scenario, option),
                                 .rules = LONG_HOLD DROP_NOISE_ANYWHERE};
        assert_output(run_with_shim(command), "", expected);
    }
}

static void text_passes_where_allocating_could_deadlock(void **state) {
    (void)state;
    assert_with_own_allocator("in_allocator", "", "large allocation: 200000\n");
    assert_with_own_allocator("in_handler_without_tables", "", "in pieces: signal\n");
    assert_with_own_allocator("in_handler_without_tables", "nodefer", "in pieces: signal\n");
}

static void pieces_are_held_wherever_allocating_is_safe(void **state) {
    (void)state;
    assert_with_own_allocator("in_library", "./libinner.so", "in pieces: kept\n");
    assert_with_own_allocator("in_library", "./libbare.so", "in pieces: kept\n");
    const char *rules = LONG_HOLD "rules = ({ contains = \"first\"; action = \"drop\"; });";
    assert_output(play_with(rules, "generated_code", "print_in_pieces"), "", "in pieces: again\n");
}

static void checking_a_buffer_does_not_write_to_it(void **state) {
    (void)state;
    const char *host = build_host("stacks/unseen.c", "-O1");
    const char *path = write_file("mapped", "NOISE\nkept\n");
    const struct timespec long_ago[] = {{.tv_sec = 1}, {.tv_sec = 1}};
    assert_return_code(utimensat(AT_FDCWD, path, long_ago, 0), errno);
    assert_only_noise_is_lost((Command){.argv = LIST(host, "write_mapping", path)});
    struct stat status;
    assert_return_code(stat(path, &status), errno);
    assert_int_equal(status.st_mtime, 1);
}

static void memcheck_sees_nothing_of_the_probes_and_stacks(void **state) {
    (void)state;
    if (run((Command){.shell = "valgrind -q true"}).status != 0) {
        skip_because("valgrind does not run here");
    }
    const char *host = build_host("stacks/unseen.c", "-O1");
    const Command command = {
        .argv = LIST("valgrind", "-q", host, "print_in_thread"),
        .rules = "rules = ({ match = \"NOISE$\"; via = \"libabsent*\"; action = \"keep\"; },"
                 "{ match = \"NOISE$\"; action = \"drop\"; });"};
    assert_output(run_with_shim(command), "kept\n", "");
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
        E2E_TEST(text_passes_where_allocating_could_deadlock),
        E2E_TEST(pieces_are_held_wherever_allocating_is_safe),
        E2E_TEST(checking_a_buffer_does_not_write_to_it),
        E2E_TEST(memcheck_sees_nothing_of_the_probes_and_stacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

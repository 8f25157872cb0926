// Hosts that bring their own allocator, runtime or versions of the functions that the shim uses.
#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

#define JEMALLOC "libjemalloc.so.2"

// jemalloc complains of an unknown option while it initialises, before malloc can work.
static void works_beside_jemalloc_in_either_order(void **state) {
    (void)state;
    const char *options = "MALLOC_CONF=unknown:1,background_thread:true";
    Command command = {.argv = LIST(build_host("safety/allocating.c", "-O2")),
                       .rules = DROP_NOISE_ANYWHERE,
                       .env = LIST(options, "LD_PRELOAD=" JEMALLOC)};
    Result baseline = run(command);
    assert_has(baseline.err, "<jemalloc>");

    const char *const orders[] = {"LD_PRELOAD=" JEMALLOC " " LIBQUIET,
                                  "LD_PRELOAD=" LIBQUIET " " JEMALLOC};
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        command.env = LIST(options, orders[i]);
        assert_output(run(command), lines_without(baseline.out, "NOISE").data, baseline.err.data);
    }
}

static void allocator_may_print(void **state) {
    (void)state;
    const char *host = build_host("safety/printing_allocator.c", "-O0 -fno-builtin");
    assert_exited(assert_only_noise_is_lost((Command){.argv = LIST(host)}).result, 0);
}

static void host_may_redefine_a_conversion(void **state) {
    (void)state;
    const char *host = build_host("safety/own_conversion.c", "-O2");
    assert_text(assert_only_noise_is_lost((Command){.argv = LIST(host)}).result.out,
                "before 1\nafter [2]\n");
}

// The sanitizer's fixed address ranges can clash with a randomised layout.
static Command sanitized(const char *argument) {
    const char *host = build_host("safety/allocating.c", "-O1 -g -fsanitize=address");
    return (Command){.argv = joined(LIST("setarch", "-R", host), LIST(argument)),
                     .rules = DROP_NOISE_ANYWHERE};
}

static void address_sanitizer_finds_nothing_in_a_sound_host(void **state) {
    (void)state;
    assert_exited(assert_only_noise_is_lost(sanitized(NULL)).result, 0);
}

static void address_sanitizer_still_reports_an_overflow(void **state) {
    (void)state;
    Result baseline = run_without_shim(sanitized("overflow"));
    Result result = run_with_shim(sanitized("overflow"));
    assert_int_equal(result.status, baseline.status);
    assert_has(result.err, "heap-buffer-overflow");
    assert_has(result.out, "main 98\n");
    assert_lacks(result.out, "NOISE");
}

static void functions_of_the_host_are_never_called(void **state) {
    (void)state;
    const char *host = build_host("safety/own_symbols.c", "-rdynamic -fno-builtin");
    Command command = {.argv = LIST(host),
                       .rules = "rules = ({ match = \"^NOISE \\d\"; action = \"drop\"; });"};
    assert_output(assert_only_noise_is_lost(command).result, "kept\n", "");
}

static Command go_playing(const char *scenario) {
    const char *host = build((Host){.source = "safety/calls_c.go",
                                    .compiler = "GOCACHE='" BUILD_DIR "/go-cache' go build"});
    return (Command){.argv = joined(LIST(host), LIST(scenario)), .rules = DROP_NOISE_ANYWHERE};
}

static void c_code_under_go_is_filtered(void **state) {
    (void)state;
    Result result = run_with_shim(go_playing("goroutines"));
    assert_exited(result, 0);
    assert_lacks(result.err, "NOISE");
    for (int worker = 0; worker < 4; worker++) {
        assert_numbered_lines(result.err, formatted("worker%d", worker), 1000);
    }
}

// Go copies the environment without libc, and so could miss the record of which file is the log.
static void child_that_go_captures_is_not_filtered(void **state) {
    (void)state;
    assert_has(assert_only_noise_is_lost(go_playing("children")).result.out, "captured 14");
}

static void go_still_recovers_from_a_fault(void **state) {
    (void)state;
    assert_has(assert_only_noise_is_lost(go_playing("fault")).result.out, "nil pointer");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(works_beside_jemalloc_in_either_order),
        E2E_TEST(allocator_may_print),
        E2E_TEST(host_may_redefine_a_conversion),
        E2E_TEST(address_sanitizer_finds_nothing_in_a_sound_host),
        E2E_TEST(address_sanitizer_still_reports_an_overflow),
        E2E_TEST(functions_of_the_host_are_never_called),
        E2E_TEST(c_code_under_go_is_filtered),
        E2E_TEST(child_that_go_captures_is_not_filtered),
        E2E_TEST(go_still_recovers_from_a_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

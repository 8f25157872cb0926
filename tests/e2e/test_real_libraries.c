// Real libraries print the noise that their users report. Each folder in tests/real-libraries holds
// a host, the rules that silence it, and the Debian packages that it needs.
#include <string.h>

#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

#define CASES SOURCE_DIR "/tests/real-libraries/"
#define ONLY_THE_HOST "host: before\nhost: after\n"

// Debian's Python, which finds the system's libraries whatever comes first in PATH.
#define PYTHON "/usr/bin/python3"

// As in the threaded hosts.
enum {
    WORKERS = 4,
    ROUNDS = 5000,
};

typedef struct {
    Result noisy;
    Result quiet;
} Runs;

// Runs the command without the shim, where it must print the noise, and under the case's rules.
static Runs run_case(const char *name, const char *noise, Command command) {
    // On a busy machine the timer could otherwise release a line between two of its pieces.
    const char *long_hold = write_file("long-hold.conf", LONG_HOLD);
    const char *config = formatted("QUIET_CONFIG=" CASES "%s/rules.conf:%s", name, long_hold);
    command.env = command.env != NULL ? joined(command.env, LIST(config)) : LIST(config);

    Result noisy = run_without_shim(command);
    assert_exited(noisy, 0);
    assert_has(has_text(noisy.out, noise) ? noisy.out : noisy.err, noise);
    return (Runs){.noisy = noisy, .quiet = run_with_shim(command)};
}

static void make_image(const char *script) {
    assert_output(run((Command){.argv = LIST(PYTHON, script)}), "", "");
}

static void assert_only_whole_records(Bytes output) {
    for (int worker = 0; worker < WORKERS; worker++) {
        Buffer expected = {0};
        for (int round = 0; round < ROUNDS; round++) {
            append_text(&expected, formatted("{\"worker\":%d,\"seq\":%d}\n", worker, round));
        }
        assert_bytes(lines_with(output, formatted("\"worker\":%d,", worker)), expected.bytes);
    }
    assert_text(lines_without(output, "\"worker\":"), ONLY_THE_HOST);
}

// For the reader alone: whether records tear without the shim is up to the scheduler.
static void report_torn_records(Bytes output, const char *start) {
    size_t torn = count_text(output, start) - count_text(output, formatted("\n%s", start));
    print_message("without the shim, %zu records were torn\n", torn);
}

static void alsa(void **state) {
    (void)state;
    const char *host = build_host(CASES "alsa/host.c", "-O2 -lasound");
    // With an empty configuration of its own, the host names no device and no sound server.
    const char *config = formatted("ALSA_CONFIG_PATH=%s", write_file("alsa.conf", "pcm {}\n"));
    Runs runs = run_case("alsa", "Unknown PCM", (Command){.argv = LIST(host), .env = LIST(config)});
    assert_output(runs.quiet, "", ONLY_THE_HOST);
}

static void libpng(void **state) {
    (void)state;
    make_image(CASES "libpng/make_image.py");
    const char *host = build_host(CASES "libpng/host.c", "-O2 -lpng");
    Command command = {.argv = LIST(host), .input_file = "in.png"};
    assert_output(run_case("libpng", "libpng warning: iCCP", command).quiet, "", ONLY_THE_HOST);
}

static void libtiff_threads(void **state) {
    (void)state;
    make_image(CASES "libtiff-threads/make_image.py");
    const char *host = build_host(CASES "libtiff-threads/host.c", "-O2 -ltiff");
    Runs runs = run_case("libtiff-threads", "Unknown field", (Command){.argv = LIST(host)});
    report_torn_records(runs.noisy.err, "{\"worker\"");
    assert_exited(runs.quiet, 0);
    assert_text(runs.quiet.out, "");
    assert_only_whole_records(runs.quiet.err);
}

static void migraphx_standin(void **state) {
    (void)state;
    const char *vendor = build_library(CASES "migraphx-standin/vendor.cpp", "libvendor.so", "-O2");
    const char *host = build_host(CASES "migraphx-standin/host.cpp", "-O2 -ldl");
    Runs runs = run_case("migraphx-standin", "Skipped ", (Command){.argv = LIST(host, vendor)});
    report_torn_records(runs.noisy.out, "{\"worker\"");
    assert_exited(runs.quiet, 0);
    assert_only_whole_records(runs.quiet.out);
    assert_text(runs.quiet.err, "");
}

static void glog_before_and_after_main(void **state) {
    (void)state;
    const char *vendor = build_library(CASES "glog-ctor/vendor.cpp", "libvendor.so", "-O2 -lglog");
    const char *host = build_host(CASES "glog-ctor/host.c", formatted("-O2 '%s'", vendor));
    // Without USER, glog asks the name service who is running it.
    Command command = {.argv = LIST(host), .env = LIST("USER=test")};
    Runs runs = run_case("glog-ctor", "second line, no prefix", command);
    assert_matches(runs.noisy.err, "cuDNN factory\nhost: before\n.*host: after\n.*unloading\n$");
    assert_output(runs.quiet, "", ONLY_THE_HOST);
}

static Runs assert_only_glibs_blank_lines_go(Channel channel) {
    const char *host =
        build_host(CASES "glib/host.c", "-O2 $(pkg-config --cflags --libs gobject-2.0)");
    Runs runs = run_case("glib", "G_IS_OBJECT", (Command){.argv = LIST(host), .err = channel});
    assert_has(runs.noisy.err, "has no property named");
    assert_output(runs.quiet, "",
                  "host: before\nhost: between, and the next blank line is mine\n\nhost: after\n");
    return runs;
}

static void glib(void **state) {
    (void)state;
    assert_only_glibs_blank_lines_go(TO_PIPE);
}

static void glib_in_colour(void **state) {
    (void)state;
    assert_has(assert_only_glibs_blank_lines_go(TO_TERMINAL).noisy.err, "\033[");
}

// The real error, less the line that holds the time of day.
static Bytes from_the_missing_file_on(Bytes output) {
    assert_has(output, "host: between\n");
    return lines_without(bytes_of(strstr(output.data, "host: between\n")), "time = ");
}

static void hdf5(void **state) {
    (void)state;
    const char *host =
        build_host(CASES "hdf5/host.c", "-O2 $(pkg-config --cflags --libs hdf5-serial)");
    Runs runs = run_case("hdf5", "_QuantizeBitRound", (Command){.argv = LIST(host)});
    assert_exited(runs.quiet, 0);
    assert_matches(runs.quiet.err, "^host: before\nhost: between\nHDF5-DIAG: .*missing\\.h5");
    assert_bytes(from_the_missing_file_on(runs.quiet.err),
                 from_the_missing_file_on(runs.noisy.err));
}

static void libxml2(void **state) {
    (void)state;
    const char *host =
        build_host(CASES "libxml2/host.c", "-O2 $(pkg-config --cflags --libs libxml-2.0)");
    Runs runs = run_case("libxml2", "host: customer text", (Command){.argv = LIST(host)});
    assert_output(runs.quiet, "", ONLY_THE_HOST);
}

static void bullet_no_newline(void **state) {
    (void)state;
    const char *importer = build_library(CASES "bullet-no-newline/importer.cpp", "libimporter.so",
                                         "-O2 -I/usr/include/bullet -lBullet3Common");
    const char *host =
        build_host(CASES "bullet-no-newline/host.c", formatted("-O2 '%s'", importer));
    Runs runs = run_case("bullet-no-newline", "link_1{\"msg\"", (Command){.argv = LIST(host)});
    assert_output(runs.quiet, "{\"msg\":\"before\"}\n{\"msg\":\"after\"}\n", "");
}

static void clp_buffered(void **state) {
    (void)state;
    const int solves = 1000;
    const char *script = CASES "clp-buffered/host.py";
    Command command = {.argv = LIST(PYTHON, script, formatted("%d", solves))};
    Runs runs = run_case("clp-buffered", "Optimal - objective value", command);
    report_torn_records(runs.noisy.out, "{\"solve\"");

    Buffer expected = {0};
    append_text(&expected, "{\"msg\": \"before\"}\n");
    for (int solve = 0; solve < solves; solve++) {
        append_text(&expected, formatted("{\"solve\": %d}\n", solve));
    }
    append_text(&expected, "{\"msg\": \"after\"}\n");
    assert_output(runs.quiet, expected.bytes.data, "");
}

static void libsvm_jsonrpc(void **state) {
    (void)state;
    const char *binding =
        build_library(CASES "libsvm-jsonrpc/binding.c", "binding.so", "-O2 -lsvm");
    const char *script = CASES "libsvm-jsonrpc/host.py";
    Command command = {.argv = LIST(PYTHON, script, binding)};
    Runs runs = run_case("libsvm-jsonrpc", "optimization finished", command);
    assert_output(runs.quiet,
                  "{\"jsonrpc\": \"2.0\", \"id\": 1, \"result\": \"ready\"}\n"
                  "{\"jsonrpc\": \"2.0\", \"id\": 2, \"result\": 2}\n",
                  lines_without(runs.noisy.out, "jsonrpc").data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(alsa),
        E2E_TEST(libpng),
        E2E_TEST(libtiff_threads),
        E2E_TEST(migraphx_standin),
        E2E_TEST(glog_before_and_after_main),
        E2E_TEST(glib),
        E2E_TEST(glib_in_colour),
        E2E_TEST(hdf5),
        E2E_TEST(libxml2),
        E2E_TEST(bullet_no_newline),
        E2E_TEST(clp_buffered),
        E2E_TEST(libsvm_jsonrpc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

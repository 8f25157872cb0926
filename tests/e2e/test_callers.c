// Who printed a line, for which model, and the proof of what was hidden.
#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

#define NAME_THE_LIBRARY                                                                           \
    LONG_HOLD "rules = ({ action = \"keep\"; format = \"{library}: {message}\"; });"

#define REMEMBER_MODEL "{ match = \"^Reading: (?<model>.+)\"; action = \"remember\"; }"

// Unoptimised, because a tail call would hide the caller.
static const char *library(const char *source, const char *name, const char *flags) {
    return build_library(formatted("rules/%s", source), name, formatted("-O0 %s", flags));
}

static const char *printer(void) {
    return library("printer.c", "libprinter.so.1", "");
}

static const char *codec(void) {
    return library("codec.c", "libcodec.so", printer());
}

static const char *compiler(void) {
    return library("compiler.cpp", "libmigraphx_gpu.so", "");
}

static const char *solver(void) {
    return library("solver.f90", "libsolver.so", "");
}

static const char *host(void) {
    return build_host("rules/script.c", "-O0");
}

static const char *load(const char *path) {
    return formatted("load:%s", path);
}

static Result play(const char *rules, const char *const *steps) {
    return run_with_shim((Command){.argv = joined(LIST(host()), steps), .rules = rules});
}

static const char *drop_from(const char *glob) {
    return formatted(LONG_HOLD "rules = ({ library = \"%s\"; action = \"drop\"; });", glob);
}

// The host prints the same text as the library, so only its origin can tell them apart.
static void assert_library_is_found(const char *path, const char *name, const char *function) {
    const char *linked_host =
        build_host("rules/script.c", formatted("-O0 -Wl,--no-as-needed '%s'", path));
    const char *const *const starts[] = {LIST(linked_host), LIST(host(), load(path))};
    const char *const *steps = LIST("print:text", formatted("%s:text", function));
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        Command command = {.argv = joined(starts[i], steps), .rules = NAME_THE_LIBRARY};
        assert_output(run_with_shim(command), formatted("script: text\n%s: text\n", name), "");
        command.rules = drop_from(formatted("%.6s*", name));
        assert_output(run_with_shim(command), "text\n", "");
        command.rules = drop_from("libother*");
        assert_output(run_with_shim(command), "text\ntext\n", "");
    }
}

static void library_that_prints_through_libc(void **state) {
    (void)state;
    assert_library_is_found(printer(), "libprinter.so.1", "print_by_stdio");
    assert_library_is_found(printer(), "libprinter.so.1", "print_by_write");
}

static void library_that_prints_through_libstdcxx(void **state) {
    (void)state;
    assert_library_is_found(compiler(), "libmigraphx_gpu.so", "print_by_cout");
}

static void library_that_prints_through_libcxx(void **state) {
    (void)state;
    const char *path = build((Host){.source = "rules/compiler.cpp",
                                    .flags = "-shared -fPIC -O0",
                                    .compiler = "clang++ -stdlib=libc++",
                                    .name = "libclanged.so"});
    assert_library_is_found(path, "libclanged.so", "print_by_cout");
}

static void library_that_prints_through_libgfortran(void **state) {
    (void)state;
    assert_library_is_found(solver(), "libsolver.so", "print_by_fortran");
}

static void library_that_prints_through_a_helper(void **state) {
    (void)state;
    const char *const *steps = LIST(load(codec()), "print_by_helper:for the codec",
                                    "print_by_stdio:for the host", "print:own");
    assert_output(play(drop_from("libcodec*"), steps), "for the host\nown\n", "");
    assert_output(play(drop_from("libprinter*"), steps), "own\n", "");
    assert_output(play(NAME_THE_LIBRARY, steps),
                  "libprinter.so.1: for the codec\nlibprinter.so.1: for the host\nscript: own\n",
                  "");
}

static void callback_in_the_main_program_is_not_the_library(void **state) {
    (void)state;
    const char *const *steps =
        LIST(load(printer()), "print_from_callback:own", "print_by_stdio:noise");
    assert_output(play(drop_from("libprinter*"), steps), "own\n", "");
}

static void line_belongs_to_who_began_it_even_once_unloaded(void **state) {
    (void)state;
    const char *const *steps = LIST(load(printer()), "begin_line:begun", "unload", "print:ended",
                                    load(compiler()), "print_by_cout:next");
    assert_output(play(NAME_THE_LIBRARY, steps),
                  "libprinter.so.1: begun ended\nlibmigraphx_gpu.so: next\n", "");
}

static void program_is_the_base_name_of_argv0(void **state) {
    (void)state;
    const char *script = formatted("host='%s'; echo shell; $host print:script;"
                                   "(exec -a /opt/bin/worker-1 $host print:first);"
                                   "(exec -a worker-2 $host print:second);"
                                   "(exec -a /worker-3/server $host print:server)",
                                   host());
    const char *rules = "rules = ({ program = \"worker-*\"; action = \"drop\"; });";
    assert_output(run_with_shim((Command){.argv = LIST("bash", "-c", script), .rules = rules}),
                  "shell\nscript\nserver\n", "");
}

// Python's parser is the filter of validity. It prints the values as it would write them in code.
static Bytes json_values(const char *path, const char *fields) {
    const char *script = "import json, sys\n"
                         "for line in open(sys.argv[1], 'rb'):\n"
                         "    record = json.loads(line.decode())\n"
                         "    print(*(ascii(record.get(key)) for key in sys.argv[2].split()))\n";
    Result result = run((Command){.argv = LIST("python3", "-c", script, path, fields)});
    assert_exited(result, 0);
    return result.out;
}

static const char SKIPPED_AS_JSON[] = LONG_HOLD
    "rules = (" REMEMBER_MODEL ","
    "  { name = \"skipped\"; match = \"^Skipped (?<configs>\\d+) configs\"; library = "
    "\"libmigraphx*\";"
    "    action = \"route\"; to = \"file:vendor.jsonl\"; format = \"json\"; level = \"warn\"; });";

static void migraphx_line_becomes_a_record_of_library_model_and_count(void **state) {
    (void)state;
    Result result = play(SKIPPED_AS_JSON,
                         LIST(load(compiler()), "skip_configs:1", "print:Reading: resnet50.onnx",
                              "skip_configs:13", "print:Skipped 2 configs of the host's own"));
    assert_output(result, "Reading: resnet50.onnx\nSkipped 2 configs of the host's own\n", "");
    assert_text(json_values("vendor.jsonl", "library model configs"),
                "'libmigraphx_gpu.so' None '1'\n'libmigraphx_gpu.so' 'resnet50.onnx' '13'\n");

    Lines records =
        split_lines(json_values("vendor.jsonl", "level rule stream program pid tid message"));
    assert_string_equal(records.line[1], formatted("'warn' 'skipped' 'stdout' 'script' %d %d "
                                                   "'Skipped 13 configs for gpu::mlir_op'",
                                                   result.pid, result.pid));
    assert_matches(json_values("vendor.jsonl", "time"),
                   "^('[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}\\.[0-9]{3}Z'\n){2}$");
}

static void record_is_valid_json_whatever_the_bytes(void **state) {
    (void)state;
    const char *reading = "print:Reading: \"a\\b\"\t\x01 caf\xc3\xa9 \xff {rule}";
    assert_exited(play(SKIPPED_AS_JSON, LIST(load(compiler()), reading, "skip_configs:4")), 0);
    assert_text(json_values("vendor.jsonl", "model"),
                "'\"a\\\\b\"\\t\\x01 caf\\xe9 \\ufffd {rule}'\n");
}

static void thread_recalls_its_own_value_before_the_latest(void **state) {
    (void)state;
    const char *rules = "rules = (" REMEMBER_MODEL ","
                        "  { match = \"^Skipped\"; action = \"route\"; to = \"stderr\";"
                        "    format = \"{message} [{model}]\"; });";
    Result result =
        play(rules, LIST("print:Skipped before any", "print:Reading: main.onnx",
                         "print_in_thread:Reading: job.onnx\nSkipped in the job",
                         "print:Skipped in main", "print_in_thread:Skipped in a helper"));
    assert_output(result, "Reading: main.onnx\nReading: job.onnx\n",
                  "Skipped before any []\n"
                  "Skipped in the job [job.onnx]\n"
                  "Skipped in main [main.onnx]\n"
                  "Skipped in a helper [job.onnx]\n");
}

static void summary_counts_each_rule_that_matched_in_rule_order(void **state) {
    (void)state;
    const char *rules = "summary = \"stderr\"; rules = (\n"
                        "{ name = \"once\"; match = \"^a\"; action = \"keep\"; first = 1; },\n"
                        "{ name = \"unused\"; match = \"^z\"; action = \"drop\"; },\n"
                        "{ match = \"^b\"; action = \"drop\"; },\n"
                        "{ name = \"once\"; match = \"^c\"; action = \"keep\"; first = 1; });";
    Result result =
        play(rules, LIST("print:b", "print:a1", "print_in_thread:a2", "print:c", "print:d"));
    assert_output(result, "a1\nd\n",
                  "quiet: once: 3 matched, 2 dropped\nquiet: rules.conf:4: 1 matched, 1 dropped\n");
}

static void forked_child_does_not_count_its_parents_lines(void **state) {
    (void)state;
    const char *rules = "summary = \"file:summary\";"
                        "rules = ({ name = \"noise\"; contains = \"NOISE\"; action = \"drop\"; });";
    assert_output(play(rules, LIST("print:NOISE\nNOISE", "print_in_child:NOISE")), "", "");
    assert_text(read_file("summary"),
                "quiet: noise: 1 matched, 1 dropped\nquiet: noise: 2 matched, 2 dropped\n");
}

static void dropped_gets_every_hidden_message_in_its_original_bytes(void **state) {
    (void)state;
    const char *rules =
        LONG_HOLD "dropped = \"file:hidden\"; rules = ("
                  "{ match = \"^NOISE\"; action = \"drop\"; },"
                  "{ match = \"^once\"; action = \"keep\"; first = 1; format = \"<{message}>\"; },"
                  "{ match = \"^debug\"; action = \"keep\"; level = \"debug\"; },"
                  "{ match = \"^trace\"; action = \"drop\"; block = { lines = 2; }; });";
    const char *text =
        "\033[31mNOISE\033[0m\r\nonce 1\nonce 2\nkept\ndebug\ntrace\n  frame\nNOISE at exit";
    Result result = run_with_shim((Command){.argv = LIST("printf", "%s", text), .rules = rules});
    assert_output(result, "<once 1>\nkept\n", "");
    assert_text(read_file("hidden"),
                "\033[31mNOISE\033[0m\r\nonce 2\ndebug\ntrace\n  frame\nNOISE at exit\n");
}

static void lack_of_memory_is_not_blamed_on_the_rule(void **state) {
    (void)state;
    // The regex needs memory for each letter.
    const char *line = repeated("a", 4000);
    const char *step = formatted("print:%s", line);
    const Result result = play("rules = ({ match = \"^(a|b)+$\"; action = \"drop\"; });",
                               LIST("print:own", "forbid_more_memory", step, step));
    assert_output(result, formatted("own\n%s\n%s\n", line, line),
                  "quiet: out of memory, so some lines pass unfiltered\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(lack_of_memory_is_not_blamed_on_the_rule),
        E2E_TEST(library_that_prints_through_libc),
        E2E_TEST(library_that_prints_through_libstdcxx),
        E2E_TEST(library_that_prints_through_libcxx),
        E2E_TEST(library_that_prints_through_libgfortran),
        E2E_TEST(library_that_prints_through_a_helper),
        E2E_TEST(callback_in_the_main_program_is_not_the_library),
        E2E_TEST(line_belongs_to_who_began_it_even_once_unloaded),
        E2E_TEST(program_is_the_base_name_of_argv0),
        E2E_TEST(migraphx_line_becomes_a_record_of_library_model_and_count),
        E2E_TEST(record_is_valid_json_whatever_the_bytes),
        E2E_TEST(thread_recalls_its_own_value_before_the_latest),
        E2E_TEST(summary_counts_each_rule_that_matched_in_rule_order),
        E2E_TEST(forked_child_does_not_count_its_parents_lines),
        E2E_TEST(dropped_gets_every_hidden_message_in_its_original_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// The regexes and library globs that suggest builds.
#include "cli/suggest/merge.h"
#include "cli/suggest/messages.h"
#include "cli/suggest/pattern.h"
#include "match/line.h"
#include "unit.h"

static struct template_table table;
static struct messages messages = {.table = &table};

// The log's lines must all form one group.
static void assert_pattern(const char *log, bool widens, const char *expected) {
    for (struct text rest = text_of(log); rest.length > 0;) {
        const struct line line = line_first(rest);
        messages_add(&messages, origin_unknown(STREAM_STDERR), text_slice(rest, 0, line.body));
        rest = text_from(rest, line.bytes.length);
    }
    messages_finish(&messages);
    merge_groups(&table);
    assert_int_equal(table.groups[0]->count, table.messages);
    char regex[200] = "";
    FILE *out = fmemopen(regex, sizeof regex, "w");
    pattern_write(out, table.groups[0], 0, widens, SIZE_MAX);
    fclose(out);
    assert_string_equal(regex, expected);
    template_table_free(&table);
    table = (struct template_table){0};
}

static void what_never_varied_stays_literal(void **state) {
    (void)state;
    assert_pattern("read 4 rows of a.csv", false, "read 4 rows of a\\.csv$");
    assert_pattern("10:15:42 idle", false, "[\\d:]+ idle$");
}

static void what_varied_gets_the_narrowest_wildcard(void **state) {
    (void)state;
    assert_pattern("read 4 rows\nread 15 rows", false, "read \\d+ rows$");
    assert_pattern("gain -4\ngain 1.5", false, "gain [\\d.-]+$");
    assert_pattern("freed id_12\nfreed id_-7", false, "freed id_-?\\d+$");
    assert_pattern("open /a/b\nopen c.tif", false, "open (?=\\S*[/.]\\S)\\S+$");
    assert_pattern("row  1\nrow 22", false, "row\\s+\\d+$");
    assert_pattern("sent (2)\nsent (3)\nsent\nsent", false, "sent(?: \\(\\d+\\))?$");
    assert_pattern("link state 2\nlink state 3", false, "link state (?:2|3)$");
    assert_pattern("job came from red\njob came from blue\njob came from teal", false,
                   "job came from (?:red|blue|teal)$");
}

static void widening_frees_every_value(void **state) {
    (void)state;
    assert_pattern("read 4 rows", true, "read [\\d.,]+ rows$");
    assert_pattern("rate 0.5", true, "rate [\\de.+-]+$");
    assert_pattern("read a.parquet", true, "read (?=\\S*(?:\\d|[/.]\\w))\\S+$");
    assert_pattern("read news.txt", true, "read (?=\\S*(?:\\d|[/.]\\w))\\S+$");
    assert_pattern("on node01", true, "on (?=\\S*(?:\\d|[/.]\\w))\\S+$");
    assert_pattern("on host alpha", true, "on host \\S+$");
}

static void widening_keeps_levels_statuses_and_names_of_code(void **state) {
    (void)state;
    assert_pattern("<4>exit status 0", true, "<4>exit status 0$");
    assert_pattern("io.cc:12 in H5Fopen()", true, "io\\.cc:\\d+ in H5Fopen\\(\\)$");
}

static void literal_reads_the_same_in_a_rule_file(void **state) {
    (void)state;
    char regex[200] = "";
    FILE *out = fmemopen(regex, sizeof regex, "w");
    pattern_write_literal(out, BYTES("\"a\\b\" [é]\0\xff\xc2\xa0"));
    fclose(out);
    assert_string_equal(regex, "\\\"a\\x5cb\\\" \\[é\\]\\x00\\xff\\xc2\\xa0");
}

static void mute_value_names_the_library_and_fits_other_builds(void **state) {
    (void)state;
    // Each starts as a record does: level, piece, inner objects, has a library, starts in one.
    static const char *const cases[][3] = {
        {"0,0,1,1,1 libfoo.so.2", "x", "libfoo*"},
        {"0,0,1,1,1 libfoo-1a2b3c4d.so.1.2", "x", "libfoo*"},
        {"0,0,1,1,1 libfoo-core-2.0.so.0", "x", "libfoo-core*"},
        {"0,0,1,1,1 libz.so.1", "x", "libz.so*"},
        {"0,0,1,1,1 _solver.cpython-311-x86_64-linux-gnu.so", "x", "_solver.*"},
        {"0,0,1,1,1 lib\"a,b\" [c].so", "x", "lib?a?b???c]*"},
        {"0,0,1,1,0 app/libfoo.so.2", "x", "via:libfoo*"},
        {"0,0,2,1,1 libglog.so.1/libfoo.so", "x", "libfoo*"},
        {"0,0,1,1,1 libglog.so.1/libfoo.so", "x", "via:libfoo*"},
        {"0,0,1,1,1 libglog.so.1", "WARNING: Logging before InitGoogleLogging()", "libglog*"},
        {"0,0,1,1,1 libglib-2.0.so.0", "(a:7): GLib-GObject-CRITICAL **: x", "libglib*"},
        {"0,0,1,1,1 libglib-2.0.so.0", "(a:7): MyApp-WARNING **: x", "none"},
        {"0,0,1,1,1 libQt5Core.so.5", "QObject::connect: No such slot", "libQt5Core*"},
        {"0,0,1,1,1 libQt5Core.so.5", "Query sent", "none"},
        {"0,0,1,1,1 libglib-2.0.so.0/libgobject-2.0.so.0", "clicked", "none"},
        {"0,0,2,0,0 libpython3.11.so.1.0/_json.cpython-311.so", "x", "none"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct origin *origin =
            origin_of(text_of(cases[i][0]), STREAM_STDERR, text_of(cases[i][1]));
        assert_string_equal(origin->emitter->mute ?: "none", cases[i][2]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_never_varied_stays_literal),
        cmocka_unit_test(what_varied_gets_the_narrowest_wildcard),
        cmocka_unit_test(widening_frees_every_value),
        cmocka_unit_test(widening_keeps_levels_statuses_and_names_of_code),
        cmocka_unit_test(literal_reads_the_same_in_a_rule_file),
        cmocka_unit_test(mute_value_names_the_library_and_fits_other_builds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

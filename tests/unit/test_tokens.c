// How suggest cuts a line into tokens, and labels them.
#include "cli/suggest/parse.h"
#include "random.h"
#include "unit.h"

static const char *const FORM_NAMES[] = {
    [FORM_REST] = "rest",         [FORM_NUMBER] = "number",   [FORM_HEX] = "hex",
    [FORM_POINTER] = "pointer",   [FORM_MEASURE] = "measure", [FORM_ID] = "id",
    [FORM_PATH] = "path",         [FORM_NAME] = "name",       [FORM_FIELD] = "field",
    [FORM_CALENDAR] = "calendar",
};

static const char *const LABEL_NAMES[] = {
    [LABEL_LEVEL] = "level",
    [LABEL_STATUS] = "status",
    [LABEL_PER_RUN] = "per-run",
};

static struct parsed_line parsed;

// In `expected`, spaces separate the tokens. A token with a label, or else a value, is NAME<TEXT>.
static void assert_tokens(const char *line, const char *expected) {
    parse_line(&parsed, text_of(line));
    struct buffer shown = {0};
    for (const struct token *token = parsed.tokens; token < parsed.tokens + parsed.count - 1;
         token++) {
        const char *name = LABEL_NAMES[token->label] ?: FORM_NAMES[token->form];
        const struct text text = token_text(parsed.text, token);
        buffer_append_string(&shown, shown.length > 0 ? " " : "");
        buffer_printf(&shown, "%s%s%.*s%s", name ?: "", name ? "<" : "", (int)text.length,
                      text.bytes, name ? ">" : "");
    }
    assert_holds(&shown, expected);
    buffer_free(&shown);
}

static void values_are_whole_and_have_their_form(void **state) {
    (void)state;
    assert_tokens("gain=-1.5e-05, n=1,024", "gain = number<-1.5e-05> , n = number<1,024>");
    assert_tokens("commit 3f2a9c1d mask 0x1f", "commit hex<3f2a9c1d> mask pointer<0x1f>");
    assert_tokens("sent 12 KB in 3ms", "sent measure<12 KB> in measure<3ms>");
    assert_tokens("freed blk_-7 on rack-4.", "freed id<blk_-7> on id<rack-4> .");
    assert_tokens("read ../a/b.c and news.txt:", "read path<../a/b.c> and path<news.txt> :");
    assert_tokens("get http://a.b/c?d=1 size:12", "get path<http://a.b/c?d=1> size : number<12>");
}

static void joined_words_are_no_values(void **state) {
    (void)state;
    assert_tokens("a well-known and/or größer thing...", "a well-known and/or größer thing ...");
}

static void level_is_a_token_of_its_own(void **state) {
    (void)state;
    assert_tokens("libpng warning: x", "libpng level<warning> : x");
    assert_tokens("W0312 09:15:02.120 77 a.cc:12] x",
                  "level<W> per-run<0312> per-run<09:15:02.120> per-run<77> id<a.cc:12> ] x");
    assert_tokens("<4>x", "< status<4> > x");
    assert_int_equal(parsed.level, LEVEL_WARN);
    assert_tokens("no warning today", "no warning today");
    assert_int_equal(parsed.level, LEVEL_NONE);
}

static void times_and_addresses_differ_in_each_run(void **state) {
    (void)state;
    assert_tokens("Mar 12 10:15:42 db cron[7]: x",
                  "per-run<Mar> per-run<12> per-run<10:15:42> name<db> cron [ per-run<7> ] : x");
    assert_tokens("from 10.0.0.1 at 0x7f3a5c001230",
                  "from per-run<10.0.0.1> at per-run<0x7f3a5c001230>");
    assert_tokens("version 1.2.3", "version number<1.2.3>");
}

static void status_other_than_success_is_a_sign_of_error(void **state) {
    (void)state;
    assert_tokens("exit 0", "exit status<0>");
    assert_string_equal(parsed.error_sign, "");
    assert_tokens("job.status:-11", "job.status : status<-11>");
    assert_string_equal(parsed.error_sign, "job.status:-11");
    assert_tokens("GET /a 503 17", "GET path</a> status<503> number<17>");
    assert_string_equal(parsed.error_sign, "503");
}

static void long_line_is_cut_and_its_rest_searched(void **state) {
    (void)state;
    const char *const pieces[] = {"x ", "abcdefghijklmnop "};
    for (size_t i = 0; i < sizeof pieces / sizeof *pieces; i++) {
        struct buffer line = {0};
        buffer_repeat(&line, pieces[i], 300);
        buffer_append_string(&line, "failed");
        parse_line(&parsed, buffer_text(&line));
        assert_int_equal(parsed.tokens[parsed.count - 1].form, FORM_REST);
        assert_string_equal(parsed.error_sign, "failed");
        buffer_free(&line);
    }
}

static void tokens_and_gaps_cover_any_line(void **state) {
    (void)state;
    static const char *const pieces[] = {
        "a", "F", "7",    " ",  "\t", ".",     ":",        "-",      "/",        "(",    ")",  "[",
        "]", "=", "\xff", "0x", "ms", "ERROR", "warning:", "E0312 ", "10:15:42", "user", "Mar"};
    struct random random = {1};
    for (int round = 0; round < 20000; round++) {
        struct buffer line = {0};
        for (size_t count = random_below(&random, 16); count > 0; count--) {
            buffer_append_string(&line,
                                 pieces[random_below(&random, sizeof pieces / sizeof *pieces)]);
        }
        parse_line(&parsed, buffer_text(&line));
        size_t end = 0;
        for (size_t i = 0; i < parsed.count; i++) {
            assert_int_equal(parsed.tokens[i].start, end + parsed.tokens[i].gap);
            end = (size_t)parsed.tokens[i].start + parsed.tokens[i].length;
        }
        assert_int_equal(end, line.length);
        assert_int_equal(parsed.tokens[parsed.count - 1].form, FORM_END);
        buffer_free(&line);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_whole_and_have_their_form),
        cmocka_unit_test(joined_words_are_no_values),
        cmocka_unit_test(level_is_a_token_of_its_own),
        cmocka_unit_test(times_and_addresses_differ_in_each_run),
        cmocka_unit_test(status_other_than_success_is_a_sign_of_error),
        cmocka_unit_test(long_line_is_cut_and_its_rest_searched),
        cmocka_unit_test(tokens_and_gaps_cover_any_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "random_pattern.h"

#include "texts.h"

enum {
    MAX_DEPTH = 3,
    MAX_ITEMS = 4,
    MAX_BRANCHES = 3
};

// Of every length that the prefilter treats differently, up to more than a literal holds.
static const char *const WORDS[] = {
    "a",       "ok",       "gpu",          "warn",
    "Error",   "config",   "Skipped",      "deprecated",
    "no such", "mlir_op:", "ALSA lib pcm", "known incorrect sRGB profile in this file",
    NULL,
};

struct atom {
    const char *regex;
    const char *example;
};

static const struct atom ATOMS[] = {
    {".", "?"},
    {"\\d", "7"},
    {"\\w", "w"},
    {"\\s", " "},
    {"\\.", "."},
    {"\\\\", "\\"},
    {"\\|", "|"},
    {"\\(", "("},
    {"\\t", "\t"},
    {"\\x41", "A"},
    {"\\x{42}", "B"},
    {"\\103", "C"},
    {"\\o{104}", "D"},
    {"\\cA", "\001"},
    {"\\pL", "p"},
    {"\\N", "n"},
    {"\xC3\xA9", "\xC3\xA9"},
    {"[a-f]", "c"},
    {"[^warn]", "x"},
    {"[]warn]", "]"},
    {"[^]warn]", "x"},
    {"[\\]warn]", "w"},
    {"[(|warn]", "|"},
    {"[[:digit:]warn]", "1"},
    {"[\\Q]\\Ewarn]", "]"},
    {"{", "{"},
    {"x{warn}", "x{warn}"},
    {"x{,2}", "x{,2}"},
    {"\\Qa|b(c\\E", "a|b(c"},
    {"\\Q\\E", ""},
    {"\\E", ""},
    {"\\b", ""},
    {"\\K", ""},
    {"^", ""},
    {"$", ""},
    {"(?i)", ""},
    {"(?-i)", ""},
    {"(?#a comment)", ""},
    {"(?x: spaced out )", "spacedout"},
    {"(?x)", ""},
    {"(echo)\\g{-1}", "echoecho"},
    {"(echo)\\1", "echoecho"},
    {"(again)(?-1)", "againagain"},
    {"(?(?=yes)yes sir|no madam)", "no madam"},
    {"(?:(*ACCEPT)unreached)", ""},
    {"(?:refused(*FAIL)|taken)", "taken"},
    {"(*COMMIT)", ""},
    {"(*MARK:a label)", ""},
};

struct opening {
    const char *regex;
    bool consumes;
};

static const struct opening OPENINGS[] = {
    {"(", true},   {"(?:", true},  {"(?>", true},  {"(?i:", true},  {"(?<name>", true},
    {"(?|", true}, {"(?=", false}, {"(?!", false}, {"(?<!", false}, {"(?<=", false},
};

struct quantifier {
    const char *regex;
    size_t min;
    size_t max; // in an example
};

static const struct quantifier QUANTIFIERS[] = {
    {"?", 0, 1},   {"*", 0, 2},   {"+", 1, 3},     {"??", 0, 1},     {"*+", 0, 2},   {"+?", 1, 2},
    {"{0}", 0, 0}, {"{2}", 2, 2}, {"{0,2}", 0, 2}, {"{00,1}", 0, 1}, {"{1,}", 1, 3},
};

static void add_branches(struct random *random, struct random_pattern *pattern, int depth);

// Repeats the example from `start` on, which is what the quantifier applies to.
static void add_quantifier(struct random *random, struct random_pattern *pattern, size_t start) {
    const struct quantifier *quantifier =
        &QUANTIFIERS[random_below(random, sizeof QUANTIFIERS / sizeof *QUANTIFIERS)];
    const size_t times =
        quantifier->min + random_below(random, quantifier->max - quantifier->min + 1);
    struct buffer unit = {0};
    buffer_append(&unit, text_from(buffer_text(&pattern->example), start));
    pattern->example.length = start;
    buffer_repeat(&pattern->example, buffer_string(&unit), times);
    buffer_append_string(&pattern->regex, quantifier->regex);
    buffer_free(&unit);
}

static void add_group(struct random *random, struct random_pattern *pattern, int depth) {
    const struct opening *opening =
        &OPENINGS[random_below(random, sizeof OPENINGS / sizeof *OPENINGS)];
    const size_t start = pattern->example.length;
    buffer_append_string(&pattern->regex, opening->regex);
    add_branches(random, pattern, depth + 1);
    buffer_append_byte(&pattern->regex, ')');
    if (!opening->consumes) {
        pattern->example.length = start;
    }
}

static void add_item(struct random *random, struct random_pattern *pattern, int depth) {
    size_t start_of_last = pattern->example.length;
    if (random_one_in(random, 2)) {
        const char *word = random_choice(random, WORDS);
        buffer_append_string(&pattern->regex, word);
        buffer_append_string(&pattern->example, word);
        start_of_last = pattern->example.length - 1;
    } else if (depth < MAX_DEPTH && random_one_in(random, 2)) {
        add_group(random, pattern, depth);
    } else {
        const struct atom *atom = &ATOMS[random_below(random, sizeof ATOMS / sizeof *ATOMS)];
        buffer_append_string(&pattern->regex, atom->regex);
        buffer_append_string(&pattern->example, atom->example);
    }
    if (random_one_in(random, 4)) {
        add_quantifier(random, pattern, start_of_last);
    }
}

static void add_branches(struct random *random, struct random_pattern *pattern, int depth) {
    const size_t count = random_one_in(random, 3) ? 1 + random_below(random, MAX_BRANCHES) : 1;
    const size_t taken = random_below(random, count);
    for (size_t branch = 0; branch < count; branch++) {
        const size_t start = pattern->example.length;
        buffer_append_string(&pattern->regex, branch > 0 ? "|" : "");
        for (size_t items = 1 + random_below(random, MAX_ITEMS); items > 0; items--) {
            add_item(random, pattern, depth);
        }
        if (branch != taken) {
            pattern->example.length = start;
        }
    }
}

void random_pattern_create(struct random *random, struct random_pattern *pattern) {
    static const char *const STARTS[] = {"", "", "", "^", "^", "(?i)", "(?i)^", "\\A", NULL};
    *pattern = (struct random_pattern){0};
    buffer_append_string(&pattern->regex, random_choice(random, STARTS));
    add_branches(random, pattern, 0);
}

void random_pattern_free(struct random_pattern *pattern) {
    buffer_free(&pattern->regex);
    buffer_free(&pattern->example);
}

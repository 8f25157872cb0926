#include "random_rules.h"

#include "texts.h"

enum {
    MAX_RULES = 5,
    MAX_LINES = 30,
    MAX_WORDS = 4
};

static const char *const WORDS[] = {
    "noise", "noise", "begin", "end", "ok",      "fail",     "model=a", "model=b",
    "{",     "}",     "  ",    " ",   "ERROR: ", "[debug] ", NULL,
};
static const char *const REGEXES[] = {
    "noise", "^noise", "^begin", "begin",    "end",       "^end",      "ok|fail", "(?i)FAIL",
    "^ ",    "[{]",    "[}]",    "^[^o]*;$", "^\\w+ *#1", "^(?!end)#", "^$",      NULL,
};
static const char *const SPLIT_REGEXES[] = {"noise", "^noise", "ok *", "[{}]+", "e[a-z]", NULL};

static const char *const ACTIONS[] = {
    "action = \"keep\";",
    "action = \"route\"; to = \"stderr\";",
    NULL,
};
static const char *const FORMATS[] = {"json", "{rule} {library} {model}: {message}",
                                      "{stack} {message:json}", NULL};
static const char *const KEYS[] = {"shape", "{model}", "{library} {message}", NULL};
static const char *const LEVELS[] = {"error", "info", "debug", "auto", NULL};
static const char *const SELECTORS[] = {
    "stream = \"stdout\";",
    "stream = \"stderr\";",
    "library = \"libvendor*\";",
    "program = \"app\";",
    "name = \"shared\";",
    "via = \"libvendor*\";",
    "except_library = \"libother*\";",
    "after = \"*\";",
    "except_level = \"error\";",
    "except_json = true;",
    NULL,
};

static const char *const ESCAPES[] = {"\033[1;31m", "\033[0m", "\033]0;noise\a", "\033M", NULL};
static const char *const BROKEN_ESCAPES[] = {"\033", "\033[1", "\033]0;end", NULL};
static const char *const ENDINGS[] = {"\n", "\n", "\n", "\r\n", "\r", NULL};

static void add_regex(struct random *random, struct buffer *file, const char *key) {
    buffer_printf(file, " %s = \"%s\";", key, random_choice(random, REGEXES));
}

static void add_block(struct random *random, struct buffer *file) {
    buffer_append_string(file, " block = {");
    switch (random_below(random, 4)) {
    case 0:
        buffer_printf(file, " lines = %zu;", 1 + random_below(random, 4));
        break;
    case 1:
        add_regex(random, file, "while");
        break;
    case 2:
        add_regex(random, file, "until");
        break;
    default:
        add_regex(random, file, "until");
        add_regex(random, file, "open");
        break;
    }
    if (random_one_in(random, 3)) {
        add_regex(random, file, "having");
    }
    if (random_one_in(random, 3)) {
        add_regex(random, file, "ending");
    }
    buffer_append_string(file, " };");
}

static void add_action(struct random *random, struct buffer *file) {
    if (random_one_in(random, 3)) {
        buffer_append_string(file, " action = \"drop\";");
        return;
    }
    buffer_printf(file, " %s", random_choice(random, ACTIONS));
    if (random_one_in(random, 4)) {
        buffer_printf(file, " format = \"%s\";", random_choice(random, FORMATS));
    }
    if (random_one_in(random, 4)) {
        buffer_printf(file, " level = \"%s\";", random_choice(random, LEVELS));
    }
    if (random_one_in(random, 4)) {
        buffer_printf(file, " first = %zu;", 1 + random_below(random, 3));
        if (random_one_in(random, 2)) {
            buffer_printf(file, " by = \"%s\";", random_choice(random, KEYS));
        }
    }
}

static void add_rule(struct random *random, struct buffer *file) {
    buffer_append_string(file, "{");
    if (random_one_in(random, 5)) {
        buffer_printf(file, " match = \"%s\"; split = true;", random_choice(random, SPLIT_REGEXES));
    } else {
        add_regex(random, file, "match");
        if (random_one_in(random, 2)) {
            add_block(random, file);
        }
    }
    if (random_one_in(random, 4)) {
        buffer_printf(file, " %s", random_choice(random, SELECTORS));
    }
    add_action(random, file);
    buffer_append_string(file, " },\n");
}

void random_rule_file(struct random *random, struct buffer *file) {
    const size_t count = 1 + random_below(random, MAX_RULES);
    const size_t place_of_remember = random_below(random, count);
    buffer_append_string(file, "dropped = \"file:/dropped\";\nrules = (\n");
    for (size_t i = 0; i < count; i++) {
        if (i == place_of_remember) {
            // Only a set of anchored rules lets an unfinished line go early.
            buffer_printf(file, "{ match = \"%smodel=(?<model>.)\"; action = \"remember\"; },\n",
                          random_one_in(random, 2) ? "^" : "");
        }
        add_rule(random, file);
    }
    buffer_append_string(file, ");\n");
}

static void add_word(struct random *random, struct buffer *log) {
    const struct text word = text_of(random_choice(random, WORDS));
    const size_t cut = random_below(random, word.length + 1);
    buffer_append(log, text_slice(word, 0, cut));
    if (random_one_in(random, 8)) {
        buffer_append_string(log, random_choice(random, ESCAPES));
    } else if (random_one_in(random, 40)) {
        buffer_append_byte(log, '\0');
    }
    buffer_append(log, text_from(word, cut));
}

static void add_marked_line(struct random *random, struct buffer *log, size_t number) {
    for (size_t words = random_below(random, MAX_WORDS); words > 0; words--) {
        add_word(random, log);
    }
    buffer_printf(log, "#%zu;", number);
    if (random_one_in(random, 6)) {
        add_word(random, log);
    }
    if (random_one_in(random, 10)) {
        buffer_append(log, BYTES("\0\0"));
    }
    if (random_one_in(random, 15)) {
        buffer_append_string(log, random_choice(random, BROKEN_ESCAPES));
    }
}

size_t random_log(struct random *random, struct buffer *log) {
    const size_t count = 1 + random_below(random, MAX_LINES);
    for (size_t number = 0; number < count; number++) {
        // Lines without a mark can be empty, or be used up by a split.
        if (random_one_in(random, 8)) {
            if (random_one_in(random, 2)) {
                add_word(random, log);
            }
            buffer_append_string(log, random_choice(random, ENDINGS));
        }
        add_marked_line(random, log, number);
        if (number + 1 < count || random_one_in(random, 2)) {
            buffer_append_string(log, random_choice(random, ENDINGS));
        }
    }
    return count;
}

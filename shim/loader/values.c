#include "loader/values.h"

#include "loader/advice.h"

static const double MAX_SECONDS = 1e9;

void read_keys(struct loading *loading, const config_setting_t *group, const char *what,
               const char *const *keys, const config_setting_t **found) {
    const unsigned count = (unsigned)config_setting_length(group);
    for (unsigned i = 0; i < count; i++) {
        const config_setting_t *setting = config_setting_get_elem(group, i);
        const char *name = config_setting_name(setting);
        size_t key = 0;
        while (keys[key] != NULL && (*keys[key] != *name || strcmp(keys[key], name) != 0)) {
            key++;
        }
        if (keys[key] == NULL) {
            fail_on_unknown(loading, line_of(setting), what, name, keys);
        } else {
            found[key] = setting;
        }
    }
}

const char *borrow_string(struct loading *loading, const config_setting_t *setting) {
    if (setting == NULL) {
        return NULL;
    }
    const char *key = config_setting_name(setting);
    const char *string = config_setting_get_string(setting);
    if (string == NULL) {
        load_fail(loading, line_of(setting), "%s takes one string; write %s = \"...\";", key, key);
    } else if (*string == '\0') {
        load_fail(loading, line_of(setting), "%s is empty; fill it in, or leave the key out", key);
        return NULL;
    }
    return string;
}

const char *read_string(struct loading *loading, const config_setting_t *setting) {
    const char *string = borrow_string(loading, setting);
    if (string == NULL || loading->source.is_trusted) {
        return string;
    }
    return checked(loading, ruleset_copy(loading->set, text_of(string)));
}

int read_word(struct loading *loading, const config_setting_t *setting, const char *const *words,
              int otherwise) {
    const char *word = borrow_string(loading, setting);
    if (word == NULL) {
        return otherwise;
    }
    const int index = find_word(word, words);
    if (index < 0) {
        fail_on_unknown(loading, line_of(setting), config_setting_name(setting), word, words);
        return otherwise;
    }
    return index;
}

static bool is_integer(const config_setting_t *setting) {
    const int type = config_setting_type(setting);
    return type == CONFIG_TYPE_INT || type == CONFIG_TYPE_INT64;
}

int read_integer(struct loading *loading, const config_setting_t *setting, int min, int max,
                 int otherwise) {
    if (setting == NULL) {
        return otherwise;
    }
    const long long number = config_setting_get_int64(setting);
    if (!is_integer(setting) || number < min || number > max) {
        load_fail(loading, line_of(setting),
                  "%s takes a whole number from %d to %d, without quotes",
                  config_setting_name(setting), min, max);
        return otherwise;
    }
    return (int)number;
}

int64_t read_seconds_as_ms(struct loading *loading, const config_setting_t *setting) {
    if (setting == NULL) {
        return 0;
    }
    const double seconds = is_integer(setting) ? (double)config_setting_get_int64(setting)
                                               : config_setting_get_float(setting);
    if (!(seconds >= 0.001 && seconds <= MAX_SECONDS)) {
        load_fail(loading, line_of(setting), "%s takes a number of seconds above 0, without quotes",
                  config_setting_name(setting));
        return 0;
    }
    return (int64_t)(seconds * 1000 + 0.0001);
}

bool read_switch(struct loading *loading, const config_setting_t *setting) {
    if (setting != NULL && config_setting_type(setting) != CONFIG_TYPE_BOOL) {
        return load_fail(loading, line_of(setting), "%s takes true or false, without quotes",
                         config_setting_name(setting));
    }
    return setting != NULL && config_setting_get_bool(setting) != 0;
}

struct regex *compile_or_fail(struct loading *loading, unsigned line, const char *key,
                              const char *pattern, bool literal) {
    struct regex_error error;
    struct regex *regex = loading->source.is_trusted ? regex_trust(pattern, literal, &error)
                                                     : regex_compile(pattern, literal, &error);
    if (regex == NULL && strstr(error.message, "memory") != NULL) {
        checked(loading, NULL);
    } else if (regex == NULL) {
        load_fail(loading, line,
                  "bad regex in %s \"%.80s\": %s at offset %zu; put a backslash before a character "
                  "that is meant as text",
                  key, pattern, error.message, error.offset);
    }
    return regex;
}

struct regex *read_regex(struct loading *loading, const config_setting_t *setting, bool literal) {
    const char *pattern = read_pattern(loading, setting);
    if (pattern == NULL) {
        return NULL;
    }
    return compile_or_fail(loading, line_of(setting), config_setting_name(setting), pattern,
                           literal);
}

bool is_list_of_strings(struct loading *loading, const config_setting_t *setting) {
    if (setting == NULL) {
        return false;
    }
    bool valid = config_setting_is_array(setting) || config_setting_is_list(setting);
    for (int i = 0; valid && i < config_setting_length(setting); i++) {
        valid = config_setting_get_string_elem(setting, i) != NULL;
    }
    const char *key = config_setting_name(setting);
    return valid || load_fail(loading, line_of(setting),
                              "%s takes a list of strings; write %s = [ \"...\" ];", key, key);
}

struct string_list read_strings(struct loading *loading, const config_setting_t *setting) {
    struct string_list list = {0};
    if (!is_list_of_strings(loading, setting)) {
        return list;
    }
    const int count = config_setting_length(setting);
    list.items = checked(loading, ruleset_allocate(loading->set, (size_t)count * sizeof(char *)));
    for (int i = 0; list.items != NULL && i < count; i++) {
        list.items[list.count++] =
            loading_join(loading, config_setting_get_string_elem(setting, i), "");
    }
    return list;
}

struct string_list read_one_or_more(struct loading *loading, const config_setting_t *setting) {
    if (setting == NULL || config_setting_is_aggregate(setting)) {
        return read_strings(loading, setting);
    }
    const char **only = checked(loading, ruleset_allocate(loading->set, sizeof *only));
    if (only != NULL) {
        *only = read_string(loading, setting);
    }
    return (struct string_list){only != NULL && *only != NULL ? 1 : 0, only};
}

enum level read_level(struct loading *loading, const config_setting_t *setting) {
    return (enum level)(read_word(loading, setting, LEVEL_NAMES + 1, -1) + 1);
}

enum level read_level_or_auto(struct loading *loading, const config_setting_t *setting,
                              bool *is_auto) {
    // Each level has its usual place.
    static const char *const WORDS[] = {"auto", "error", "warn", "info", "debug", "trace", NULL};
    const int word = read_word(loading, setting, WORDS, -1);
    *is_auto = word == 0;
    if (word <= 0) {
        return *is_auto ? LEVEL_INFO : LEVEL_NONE;
    }
    return (enum level)word;
}

enum choice read_choice(struct loading *loading, const config_setting_t *setting) {
    if (setting == NULL) {
        return CHOICE_UNSET;
    }
    return read_switch(loading, setting) ? CHOICE_ON : CHOICE_OFF;
}

const char *read_pattern(struct loading *loading, const config_setting_t *setting) {
    const char *pattern = read_string(loading, setting);
    if (pattern != NULL) {
        advise_on_pattern(loading, line_of(setting), config_setting_name(setting), pattern);
    }
    return pattern;
}

#include "loader/values.h"

#include "loader/advice.h"

#include <sys/un.h>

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
        } else if (found != NULL) {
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
    return loading_copy(loading, text_of(string));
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
        check_memory(loading, false);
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

static bool is_list_of_strings(struct loading *loading, const config_setting_t *setting) {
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
    if (setting == NULL || !is_list_of_strings(loading, setting)) {
        return list;
    }
    const int count = config_setting_length(setting);
    list.items = loading_allocate(loading, (size_t)count * sizeof(char *));
    for (int i = 0; list.items != NULL && i < count; i++) {
        list.items[list.count++] =
            loading_copy(loading, text_of(config_setting_get_string_elem(setting, i)));
    }
    return list;
}

struct string_list read_one_or_more(struct loading *loading, const config_setting_t *setting) {
    if (setting == NULL || config_setting_is_aggregate(setting)) {
        return read_strings(loading, setting);
    }
    const char **only = loading_allocate(loading, sizeof *only);
    if (only != NULL) {
        *only = read_string(loading, setting);
    }
    return (struct string_list){only != NULL && *only != NULL ? 1 : 0, only};
}

enum level read_level(struct loading *loading, const config_setting_t *setting) {
    return (enum level)(read_word(loading, setting, LEVEL_NAMES + 1, -1) + 1);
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
        warn_of_invisible_characters(loading, line_of(setting), config_setting_name(setting),
                                     pattern);
    }
    return pattern;
}

// Destinations

// In the order of enum destination_kind.
static const char *const KINDS[] = {"stdout", "stderr", "file", "syslog", "journal", "host", NULL};
static const char *const SPELLINGS[] = {"stdout",  "stderr", "file:PATH", "syslog",
                                        "journal", "host",   NULL};

static const char *default_path(enum destination_kind kind) {
    if (kind == TO_SYSLOG) {
        return "/dev/log";
    }
    return kind == TO_JOURNAL ? "/run/systemd/journal/socket" : "";
}

static bool has_unknown_field(const char *path) {
    for (const char *brace = strchr(path, '{'); brace != NULL; brace = strchr(brace + 1, '{')) {
        const struct text rest = text_of(brace);
        if (!text_starts_with(rest, "{pid}") && !text_starts_with(rest, "{program}")) {
            return true;
        }
    }
    return false;
}

static bool has_control_character(const char *string) {
    while (*string != '\0' && (unsigned char)*string >= ' ') {
        string++;
    }
    return *string != '\0';
}

static const char *error_in(const struct destination *to, bool has_colon) {
    if (to->kind == TO_STDOUT || to->kind == TO_STDERR) {
        return has_colon ? "a stream takes no path; use file:PATH for a file" : NULL;
    }
    if (to->kind == TO_HOST) {
        const bool is_word =
            *to->path != '\0' && !has_control_character(to->path) && strchr(to->path, ' ') == NULL;
        return has_colon && !is_word ? "the tag after host: must be one word" : NULL;
    }
    if (*to->path == '\0') {
        return "the path is missing; write it after a colon, as in file:/var/log/vendor.log";
    }
    if (has_control_character(to->path)) {
        return "the path contains a control character; use / between folders";
    }
    if (to->kind == TO_FILE) {
        return has_unknown_field(to->path) ? "a path can only contain {pid} and {program}" : NULL;
    }
    if (strlen(to->folder) + strlen(to->path) >= sizeof((struct sockaddr_un){0}).sun_path) {
        return "the socket's path is longer than 107 bytes; use a shorter one";
    }
    return NULL;
}

const struct destination *add_destination(struct loading *loading, struct destination wanted) {
    struct ruleset *set = loading->set;
    for (const struct destination *known = set->destinations; known != NULL; known = known->next) {
        if (known->kind == wanted.kind && strcmp(known->path, wanted.path) == 0 &&
            strcmp(known->folder, wanted.folder) == 0) {
            return known;
        }
    }
    struct destination *added = loading_allocate(loading, sizeof *added);
    if (added != NULL) {
        *added = wanted;
        added->index = set->destination_count++;
        added->next = set->destinations;
        set->destinations = added;
        set->has_destinations |=
            wanted.kind == TO_FILE || wanted.kind == TO_SYSLOG || wanted.kind == TO_JOURNAL;
    }
    return added;
}

static void find_start_of_path(struct loading *loading, unsigned line, struct destination *to) {
    const char *home = loading->request->home;
    const bool is_relative = to->kind != TO_HOST && *to->path != '/' && *to->path != '\0';
    to->folder = is_relative ? loading->source.folder : "";
    if (!is_relative || *to->path != '~') {
        return;
    }
    if (to->path[1] != '/') {
        load_warn(loading, line, "only ~/ stands for a home folder; write the whole path");
    } else if (home == NULL || *home != '/') {
        load_warn(loading, line, "~/ stays as it is, since HOME is not set to an absolute path");
    } else {
        to->folder = loading_join(loading, home, "/");
        to->path += 2;
    }
}

const struct destination *read_destination(struct loading *loading,
                                           const config_setting_t *setting) {
    const char *name = read_string(loading, setting);
    if (name == NULL) {
        return NULL;
    }
    const size_t colon = strcspn(name, ":");
    char word[16] = "";
    memcpy(word, name, colon < sizeof word ? colon : sizeof word - 1);
    const int kind = find_word(word, KINDS);
    if (kind < 0 && name[colon] == '\0' && strpbrk(name, "/.") != NULL) {
        load_fail(loading, line_of(setting),
                  "unknown destination \"%.60s\"; for a file, write "
                  "\"file:%.60s\"",
                  name, name);
        return NULL;
    }
    if (kind < 0) {
        fail_on_unknown(loading, line_of(setting), "destination", word,
                        name[colon] == ':' ? KINDS : SPELLINGS);
        return NULL;
    }
    struct destination to = {.kind = (enum destination_kind)kind, .name = name};
    to.path = name[colon] == ':' ? name + colon + 1 : default_path(to.kind);
    find_start_of_path(loading, line_of(setting), &to);
    const char *error = error_in(&to, name[colon] == ':');
    if (error != NULL) {
        load_fail(loading, line_of(setting), "destination \"%.80s\": %s", name, error);
        return NULL;
    }
    return add_destination(loading, to);
}

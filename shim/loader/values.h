// Reads the value of one setting, or reports what is wrong with it. Internal to the loader.
#pragma once

#include "loader/loading.h"

#include <libconfig.h>

static inline unsigned line_of(const config_setting_t *setting) {
    return config_setting_source_line(setting);
}

static inline const config_setting_t *member(const config_setting_t *group, const char *key) {
    return config_setting_get_member(group, key);
}

// Sorts a group's settings into `found`, by their index in `keys`, which ends in NULL, and
// reports unknown ones as "unknown WHAT". With NULL for `found`, it only checks them.
void read_keys(struct loading *loading, const config_setting_t *group, const char *what,
               const char *const *keys, const config_setting_t **found);

// Each of these takes NULL for a setting that is absent. For that, and after an error, they give
// NULL or `otherwise`.

// Text that is not empty. It lives as long as the ruleset.
const char *read_string(struct loading *loading, const config_setting_t *setting);
// The same, but it lasts only as long as the setting.
const char *borrow_string(struct loading *loading, const config_setting_t *setting);
// The index of one of `words`.
int read_word(struct loading *loading, const config_setting_t *setting, const char *const *words,
              int otherwise);
int read_integer(struct loading *loading, const config_setting_t *setting, int min, int max,
                 int otherwise);
int64_t read_seconds_as_ms(struct loading *loading, const config_setting_t *setting);
bool read_switch(struct loading *loading, const config_setting_t *setting);
enum choice read_choice(struct loading *loading, const config_setting_t *setting);
struct regex *read_regex(struct loading *loading, const config_setting_t *setting, bool literal);
struct string_list read_strings(struct loading *loading, const config_setting_t *setting);
// A list of strings, or one string for a list of one.
struct string_list read_one_or_more(struct loading *loading, const config_setting_t *setting);
// LEVEL_NONE cannot be written.
enum level read_level(struct loading *loading, const config_setting_t *setting);
// A string that is to be compared with others: a glob, a regex or literal text.
const char *read_pattern(struct loading *loading, const config_setting_t *setting);
const struct destination *read_destination(struct loading *loading,
                                           const config_setting_t *setting);

// Equal destinations give the same object.
const struct destination *add_destination(struct loading *loading, struct destination wanted);

// `pattern` must live as long as the ruleset.
struct regex *compile_or_fail(struct loading *loading, unsigned line, const char *key,
                              const char *pattern, bool literal);

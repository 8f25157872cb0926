#include "loader/template.h"

#include "base/memory.h"
#include "engine/remember.h"
#include "loader/advice.h"

static const char CONTEXT_PREFIX[] = "context.";
static const char JSON_SUFFIX[] = ":json";

struct template {
    const char *key;
    const struct regex *pattern;
    bool is_shared;
    struct source_file source;
    unsigned line;
    struct format *format;
};

static bool parse_field(struct loading *loading, const struct template *template, char *name,
                        struct format_part *part) {
    char *suffix = strchr(name, ':');
    if (suffix != NULL && (suffix == name || strcmp(suffix, JSON_SUFFIX) != 0)) {
        return load_fail(loading, template->line,
                         "%s uses {%.60s}; write {FIELD}, or {FIELD:json} for a JSON string",
                         template->key, name);
    }
    if (suffix != NULL) {
        *suffix = '\0';
        part->as_json = true;
    }
    if (name[0] >= '1' && name[0] <= '9' && name[1] == '\0') {
        part->field = FIELD_NUMBERED_GROUP;
        part->group = (uint32_t)(name[0] - '0');
        return template->is_shared ||
               (template->pattern != NULL && part->group <= regex_group_count(template->pattern)) ||
               load_fail(loading, template->line,
                         "%s uses {%s}, but the rule's regex has no such group; "
                         "put ( ) round the part that you want",
                         template->key, name);
    }
    if (text_starts_with(text_of(name), CONTEXT_PREFIX) && strcmp(name, CONTEXT_PREFIX) != 0) {
        part->field = FIELD_CONTEXT;
        part->text += strlen(CONTEXT_PREFIX);
    } else {
        part->field = format_field_named(name);
    }
    return true;
}

// Reads the part at `*rest`, and moves past it.
static bool parse_part(struct loading *loading, const struct template *template, const char **rest,
                       struct format_part *part) {
    const char *at = *rest;
    struct text text = {at, strcspn(at, "{}")};
    part->field = FIELD_FIXED_TEXT;
    if (text.length > 0) {
        *rest += text.length;
    } else if (at[0] == at[1]) {
        text.length = 1;
        *rest += 2;
    } else {
        text = (struct text){at + 1, strcspn(at + 1, "{}\" ")};
        if (at[0] != '{' || text.length == 0 || text.bytes[text.length] != '}') {
            return load_fail(loading, template->line,
                             "%s has a %c that is not part of a {field}; write %c%c for a brace",
                             template->key, at[0], at[0], at[0]);
        }
        part->field = FIELD_NAMED;
        *rest += text.length + 2;
    }
    char *copy = checked(loading, ruleset_copy(loading->set, text));
    part->text = copy;
    return copy != NULL &&
           (part->field == FIELD_FIXED_TEXT || parse_field(loading, template, copy, part));
}

static size_t max_parts(const char *template) {
    size_t count = 1;
    for (; *template != '\0'; template ++) {
        count += *template == '{' || *template == '}';
    }
    return count;
}

// `fix` is for a text that has no field.
static const struct format *parse(struct loading *loading, const config_setting_t *setting,
                                  struct template template, const char *fix) {
    const char *text = config_setting_get_string(setting);
    const size_t size = sizeof(struct format) + max_parts(text) * sizeof(struct format_part);
    struct format *format = checked(loading, ruleset_allocate(loading->set, size));
    if (format == NULL) {
        return NULL;
    }
    template.key = config_setting_name(setting);
    template.source = loading->source;
    template.line = line_of(setting);
    template.format = format;
    bool has_field = false;
    for (const char *rest = text; *rest != '\0'; format->count++) {
        struct format_part *part = &format->parts[format->count];
        if (!parse_part(loading, &template, &rest, part)) {
            return NULL;
        }
        has_field |= part->field != FIELD_FIXED_TEXT;
    }
    if (!has_field) {
        load_fail(loading, template.line, "%s \"%.60s\" has no field; %s", template.key, text, fix);
        return NULL;
    }
    // Its key's name does not outlast the file's parse.
    template.key = loading_join(loading, template.key, "");
    buffer_append(&loading->templates, (struct text){(const char *)&template, sizeof template});
    return format;
}

static const struct format *read_json_or_template(struct loading *loading,
                                                  const config_setting_t *setting,
                                                  struct template template) {
    const char *text = borrow_string(loading, setting);
    if (text == NULL) {
        return NULL;
    }
    if (is_word(text, "json")) {
        return &FORMAT_JSON;
    }
    const struct format *format = parse(
        loading, setting, template, "use \"json\", or a template such as \"{level}: {message}\"");
    if (format != NULL) {
        advise_on_format(loading, line_of(setting), format, template.pattern);
    }
    return format;
}

const struct format *read_format(struct loading *loading, const config_setting_t *setting,
                                 const struct regex *pattern) {
    return read_json_or_template(loading, setting, (struct template){.pattern = pattern});
}

const struct format *read_shared_format(struct loading *loading, const config_setting_t *setting) {
    return read_json_or_template(loading, setting, (struct template){.is_shared = true});
}

const struct format *read_by(struct loading *loading, const config_setting_t *setting,
                             const struct regex *pattern) {
    const char *text = borrow_string(loading, setting);
    if (text == NULL || is_word(text, "shape")) {
        return NULL;
    }
    return parse(loading, setting, (struct template){.pattern = pattern},
                 "use \"shape\", or a template such as \"{library}\"");
}

static bool is_group_of(const struct regex *pattern, const char *name) {
    for (uint32_t i = 0; pattern != NULL && i < regex_name_count(pattern); i++) {
        if (strcmp(regex_name(pattern, i), name) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_known(const struct ruleset *set, const struct template *template, const char *name) {
    bool known = is_group_of(template->pattern, name) ||
                 remember_index_of(set, name) < set->remembered_count;
    for (size_t i = 0; template->is_shared && !known && i < set->count; i++) {
        known = is_group_of(set->rules[i].pattern, name);
    }
    return known;
}

static void fail_on_field(struct loading *loading, const struct template *template,
                          const char *name) {
    const struct ruleset *set = loading->set;
    const uint32_t groups = template->pattern != NULL ? regex_name_count(template->pattern) : 0;
    const size_t max = FIELD_MESSAGE + 2 + groups + set->remembered_count;
    const char **known = checked(loading, memory_allocate_zeroed(max, sizeof(char *)));
    if (known == NULL) {
        return;
    }
    size_t count = 0;
    for (; FIELD_NAMES[count] != NULL; count++) {
        known[count] = FIELD_NAMES[count];
    }
    for (uint32_t i = 0; i < groups; i++) {
        known[count++] = regex_name(template->pattern, i);
    }
    for (size_t i = 0; i < set->remembered_count; i++) {
        known[count++] = set->remembered[i].name;
    }
    loading_enter(loading, template->source);
    fail_on_unknown(loading, template->line, loading_join(loading, template->key, " field"), name,
                    known);
    memory_free(known);
}

static void check_names(struct loading *loading, const struct template *template) {
    const struct ruleset *set = loading->set;
    for (size_t i = 0; i < template->format->count; i++) {
        struct format_part *part = &template->format->parts[i];
        if (part->field != FIELD_NAMED || is_known(set, template, part->text)) {
            continue;
        }
        // Unlike the other built-in names, this one gives way to a group.
        if (strcmp(part->text, "stack") != 0) {
            fail_on_field(loading, template, part->text);
            return;
        }
        part->field = FIELD_STACK;
    }
}

void check_template_names(struct loading *loading) {
    const struct template *templates = (const void *)loading->templates.bytes;
    for (size_t i = 0; i < loading->templates.length / sizeof *templates; i++) {
        check_names(loading, &templates[i]);
    }
}

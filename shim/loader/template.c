#include "loader/template.h"

#include <stdio.h>

static const char CONTEXT_PREFIX[] = "context.";
static const char JSON_SUFFIX[] = ":json";

struct template {
    const char *key; // what errors call it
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
    char *copy = ruleset_copy(loading->set, text);
    part->text = copy;
    return check_memory(loading, copy != NULL) &&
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
    struct format *format = loading_allocate(loading, size);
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
    template.key = loading_join(loading, template.key, " field");
    loading_append(loading, &loading->templates, &template, sizeof template);
    return format;
}

static bool is_group_of_digits(const struct regex *pattern, const char *name) {
    char digits[64];
    char range[64];
    snprintf(digits, sizeof digits, "<%s>\\d+)", name);
    snprintf(range, sizeof range, "<%s>[0-9]+)", name);
    const char *text = pattern != NULL ? regex_pattern(pattern) : "";
    return strstr(text, digits) != NULL || strstr(text, range) != NULL;
}

static bool may_hold_any_text(const struct format_part *part, const struct regex *pattern) {
    switch (part->field) {
    case FIELD_PROGRAM:
    case FIELD_LIBRARY:
    case FIELD_MESSAGE:
    case FIELD_NUMBERED_GROUP:
    case FIELD_CONTEXT:
        return true;
    case FIELD_NAMED:
        return !is_group_of_digits(pattern, part->text);
    default:
        return false;
    }
}

static void warn_of_unescaped_text(struct loading *loading, unsigned line,
                                   const struct format *format, const struct regex *pattern) {
    if (loading->request->load_warn == NULL || !format_imitates_json(format)) {
        return;
    }
    for (const struct format_part *part = format->parts; part < format->parts + format->count;
         part++) {
        if (!part->as_json && may_hold_any_text(part, pattern)) {
            const char *prefix = part->field == FIELD_CONTEXT ? "context." : "";
            load_warn(
                loading, line,
                "the template looks like JSON, and a quote in {%s%.60s} would break it; write "
                "{%s%.60s:json}, with no quotes around it",
                prefix, part->text, prefix, part->text);
            return;
        }
    }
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
        warn_of_unescaped_text(loading, line_of(setting), format, template.pattern);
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

static void add_name(struct loading *loading, struct buffer *names, const char *name) {
    loading_append(loading, names, &name, sizeof name);
}

static void add_group_names(struct loading *loading, struct buffer *names,
                            const struct regex *pattern) {
    for (uint32_t i = 0; pattern != NULL && i < regex_name_count(pattern); i++) {
        add_name(loading, names, regex_name(pattern, i));
    }
}

// Makes `names` an array of the fields that the template may use, ending in NULL.
static void list_fields(struct loading *loading, const struct template *template,
                        struct buffer *names) {
    const struct ruleset *set = loading->set;
    for (size_t i = 0; FIELD_NAMES[i] != NULL; i++) {
        add_name(loading, names, FIELD_NAMES[i]);
    }
    add_group_names(loading, names, template->pattern);
    for (size_t i = 0; template->is_shared && i < set->count; i++) {
        add_group_names(loading, names, set->rules[i].pattern);
    }
    for (size_t i = 0; i < set->remembered_count; i++) {
        add_name(loading, names, set->remembered[i].name);
    }
    add_name(loading, names, NULL);
}

static bool check_name(struct loading *loading, const struct template *template,
                       struct format_part *part, const char *const *names) {
    if (part->field != FIELD_NAMED) {
        return true;
    }
    for (const char *const *name = names; *name != NULL; name++) {
        if (strcmp(*name, part->text) == 0) {
            return true;
        }
    }
    // {stack} is built in only where no group has that name.
    if (strcmp(part->text, "stack") == 0) {
        part->field = FIELD_STACK;
        return true;
    }
    loading_enter(loading, template->source);
    return fail_on_unknown(loading, template->line, template->key, part->text, names);
}

static void check_names(struct loading *loading, const struct template *template) {
    struct buffer names = {0};
    list_fields(loading, template, &names);
    bool is_valid = !names.failed;
    for (size_t i = 0; is_valid && i < template->format->count; i++) {
        is_valid =
            check_name(loading, template, &template->format->parts[i], (const char **)names.bytes);
    }
    buffer_free(&names);
}

void check_template_names(struct loading *loading) {
    const struct template *templates = (const void *)loading->templates.bytes;
    for (size_t i = 0; i < loading->templates.length / sizeof *templates; i++) {
        check_names(loading, &templates[i]);
    }
}

#include "loader/template.h"

#include "base/memory.h"
#include "engine/remember.h"

static const struct format JSON = {.json = true};
static const char CONTEXT_PREFIX[] = "context.";

struct unchecked_template {
    const struct format *format;
    const struct regex *pattern;
    struct source source;
    unsigned line;
};

static bool parse_field(struct loading *loading, unsigned line, const struct regex *pattern,
                        struct format_part *part) {
    const char *name = part->text;
    if (name[0] >= '1' && name[0] <= '9' && name[1] == '\0') {
        part->field = FIELD_NUMBERED_GROUP;
        part->group = (uint32_t)(name[0] - '0');
        return (pattern != NULL && part->group <= regex_group_count(pattern)) ||
               complain(loading, line,
                        "format uses {%s}, but the rule's regex has no such group; "
                        "put ( ) round the part that you want",
                        name);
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
static bool parse_part(struct loading *loading, unsigned line, const struct regex *pattern,
                       const char **rest, struct format_part *part) {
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
            return complain(loading, line,
                            "format has a %c that is not part of a {field}; write %c%c for a brace",
                            at[0], at[0], at[0]);
        }
        part->field = FIELD_NAMED;
        *rest += text.length + 2;
    }
    part->text = checked(loading, ruleset_copy(loading->set, text));
    return part->text != NULL &&
           (part->field == FIELD_FIXED_TEXT || parse_field(loading, line, pattern, part));
}

static size_t most_parts(const char *template) {
    size_t count = 1;
    for (; *template != '\0'; template ++) {
        count += *template == '{' || *template == '}';
    }
    return count;
}

const struct format *read_format(struct loading *loading, const config_setting_t *setting,
                                 const struct regex *pattern) {
    const char *template = read_string(loading, setting);
    if (template == NULL) {
        return NULL;
    }
    if (find_word(template, (const char *const[]){"json", NULL}) == 0) {
        return &JSON;
    }
    const size_t size = sizeof(struct format) + most_parts(template) * sizeof(struct format_part);
    struct format *format = checked(loading, ruleset_allocate(loading->set, size));
    if (format == NULL) {
        return NULL;
    }
    bool has_field = false;
    for (const char *rest = template; *rest != '\0'; format->count++) {
        struct format_part *part = &format->parts[format->count];
        if (!parse_part(loading, line_of(setting), pattern, &rest, part)) {
            return NULL;
        }
        has_field |= part->field != FIELD_FIXED_TEXT;
    }
    if (!has_field) {
        complain(loading, line_of(setting),
                 "format \"%.60s\" has no field; use \"json\", or a template such as "
                 "\"{level}: {message}\"",
                 template);
        return NULL;
    }
    const struct unchecked_template later = {format, pattern, loading->source, line_of(setting)};
    buffer_append(&loading->templates, (struct text){(const char *)&later, sizeof later});
    return format;
}

static bool is_group_of(const struct regex *pattern, const char *name) {
    for (uint32_t i = 0; pattern != NULL && i < regex_name_count(pattern); i++) {
        if (strcmp(regex_name(pattern, i), name) == 0) {
            return true;
        }
    }
    return false;
}

static void complain_of_field(struct loading *loading, const struct unchecked_template *template,
                              const char *name) {
    const struct ruleset *set = loading->set;
    const uint32_t groups = template->pattern != NULL ? regex_name_count(template->pattern) : 0;
    const size_t most = FIELD_MESSAGE + 2 + groups + set->remembered_count;
    const char **known = checked(loading, memory_allocate_zeroed(most, sizeof(char *)));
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
    complain_of_unknown(loading, template->line, "format field", name, known);
    memory_free(known);
}

static void check_names(struct loading *loading, const struct unchecked_template *template) {
    const struct ruleset *set = loading->set;
    for (size_t i = 0; i < template->format->count; i++) {
        const struct format_part *part = &template->format->parts[i];
        if (part->field == FIELD_NAMED && !is_group_of(template->pattern, part->text) &&
            remember_index_of(set, part->text) == set->remembered_count) {
            complain_of_field(loading, template, part->text);
            return;
        }
    }
}

void check_template_names(struct loading *loading) {
    const struct unchecked_template *templates = (const void *)loading->templates.bytes;
    for (size_t i = 0; i < loading->templates.length / sizeof *templates; i++) {
        check_names(loading, &templates[i]);
    }
}

bool format_needs_caller(const struct format *format) {
    bool needs = format != NULL && format->json;
    for (size_t i = 0; format != NULL && i < format->count; i++) {
        needs |= format->parts[i].field == FIELD_LIBRARY;
    }
    return needs;
}

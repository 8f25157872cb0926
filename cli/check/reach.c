#include "cli/check/reach.h"

#include "cli/report.h"
#include "cli/show.h"
#include "match/literals.h"

#include <ctype.h>
#include <stdlib.h>

// Bytes that end a line or are removed from it, as a regex may spell them.
static const char *const NEVER_SEEN[] = {"\n",     "\r",       "\\n",      "\\r",      "\\e[",
                                         "\\e\\[", "\\x1b\\[", "\\x1B\\[", "\\033\\[", "\033\\["};

// Syntax by which a match depends on more than the text that it covers.
static const char *const LOOKS_AROUND[] = {"$",   "\\b", "\\B",  "\\z",  "\\Z",  "\\A", "\\G",
                                           "(?=", "(?!", "(?<=", "(?<!", "(?>",  "(?(", "(*",
                                           "++",  "*+",  "?+",   "}+",   "[[:<", "[[:>"};

// Text that is in every line that a rule matches.
struct known_text {
    struct buffer text;
    bool at_start;
};

static bool is_optional(const char *after) {
    return *after != '\0' && strchr("?*{", *after) != NULL;
}

// Only the plain sequence at the pattern's start is read: no groups, classes or quoting.
static bool demands_unseen_bytes(const struct regex *regex) {
    const char *pattern = regex_pattern(regex);
    if (regex_is_literal(regex)) {
        return strpbrk(pattern, "\n\r") != NULL || strstr(pattern, "\033[") != NULL;
    }
    if (strchr(pattern, '|') != NULL) {
        return false;
    }
    for (const char *at = pattern; *at != '\0' && strchr("([", *at) == NULL; at++) {
        for (size_t i = 0; i < sizeof NEVER_SEEN / sizeof *NEVER_SEEN; i++) {
            if (text_starts_with(text_of(at), NEVER_SEEN[i])) {
                return !is_optional(at + strlen(NEVER_SEEN[i]));
            }
        }
        if (*at == '\\' && (*++at == 'Q' || *at == '\0')) {
            break;
        }
    }
    return false;
}

static struct known_text known_text_of(const struct regex *regex) {
    struct known_text known = {0};
    const char *at = regex != NULL ? regex_pattern(regex) : "";
    if (regex != NULL && regex_is_literal(regex)) {
        buffer_append_string(&known.text, at);
        return known;
    }
    // A '|' may divide the whole pattern, unless that has a fixed start.
    struct literals literals;
    literals_extract(at, false, &literals);
    if (strchr(at, '|') != NULL && literals.prefix.length == 0) {
        return known;
    }
    known.at_start = *at == '^';
    for (at += known.at_start; *at != '\0' && strchr("^$.[(?*+{", *at) == NULL; at++) {
        if ((*at == '\\' && !ispunct((unsigned char)*++at)) || is_optional(at + 1)) {
            break;
        }
        buffer_append_byte(&known.text, *at);
    }
    return known;
}

static bool depends_on_context(const char *pattern, bool start_is_known) {
    for (size_t i = 0; i < sizeof LOOKS_AROUND / sizeof *LOOKS_AROUND; i++) {
        if (strstr(pattern, LOOKS_AROUND[i]) != NULL) {
            return true;
        }
    }
    return !start_is_known && strchr(pattern, '^') != NULL;
}

static bool matches_wherever_found(struct regex *regex, const struct known_text *known,
                                   struct regex_scratch *scratch) {
    if (regex == NULL) {
        return true;
    }
    regex_begin_line(scratch);
    return regex_match(regex, buffer_text(&known->text), scratch) == REGEX_MATCH &&
           (regex_is_literal(regex) || !depends_on_context(regex_pattern(regex), known->at_start));
}

static bool glob_covers(const char *wide, const char *narrow) {
    return wide == NULL || (narrow != NULL && strcmp(wide, narrow) == 0);
}

// A block can fail, a frame needs "\r\n", and a split leaves the rest of its line.
static bool always_decides(const struct rule *rule) {
    return rule->action != ACTION_REMEMBER && rule->block.kind == BLOCK_NONE && !rule->split &&
           !rule->frame;
}

// Whether `earlier` takes every line of `rule` on this stream that its pattern matches.
static bool conditions_cover(const struct rule *earlier, const struct rule *rule,
                             enum stream stream) {
    return always_decides(earlier) && earlier->on_stream[stream] &&
           glob_covers(earlier->program, rule->program) &&
           glob_covers(earlier->library, rule->library) && glob_covers(earlier->via, rule->via) &&
           glob_covers(earlier->after, rule->after) && earlier->except_library.count == 0 &&
           earlier->except_level <= rule->except_level &&
           earlier->except_json <= rule->except_json &&
           earlier->only_libraries <= rule->only_libraries;
}

bool rules_may_overlap(const struct rule *one, const struct rule *other) {
    return one->file != other->file && one->is_from_preset && other->is_from_preset;
}

// The prefilter spares trying every earlier regex for every rule.
static const struct rule *find_wider_rule(const struct ruleset *rules, const struct rule *rule,
                                          enum stream stream) {
    struct known_text known = known_text_of(rule->pattern);
    struct regex_scratch scratch = {0};
    struct candidates walk;
    prefilter_search(rules->prefilter, buffer_text(&known.text), &walk);
    const struct rule *wider = NULL;
    size_t index = 0;
    while (wider == NULL && prefilter_next(rules->prefilter, &walk, &index) &&
           &rules->rules[index] < rule) {
        const struct rule *earlier = &rules->rules[index];
        if (conditions_cover(earlier, rule, stream) &&
            matches_wherever_found(earlier->pattern, &known, &scratch)) {
            wider = earlier;
        }
    }
    regex_scratch_free(&scratch);
    buffer_free(&known.text);
    return wider;
}

static int compare_patterns(const struct regex *one, const struct regex *other) {
    return regex_is_literal(one) - regex_is_literal(other)
               ?: strcmp(regex_pattern(one), regex_pattern(other));
}

static int by_pattern_and_place(const void *one, const void *other) {
    const struct rule *first = *(const struct rule *const *)one;
    const struct rule *second = *(const struct rule *const *)other;
    return compare_patterns(first->pattern, second->pattern) ?: (int)(first - second);
}

void reach_prepare(struct ruleset *rules) {
    struct rule **sorted = ruleset_allocate(rules, rules->count * sizeof(struct rule *));
    require_memory(sorted != NULL);
    size_t count = 0;
    for (size_t i = 0; i < rules->count; i++) {
        struct rule *rule = &rules->rules[i];
        if (rule->pattern != NULL) {
            sorted[count++] = rule;
        }
    }
    qsort(sorted, count, sizeof(struct rule *), by_pattern_and_place);
    for (size_t i = 0, first = 0; i < count; i++) {
        first = compare_patterns(sorted[first]->pattern, sorted[i]->pattern) == 0 ? first : i;
        sorted[i]->same_pattern = &sorted[first];
    }
}

static const struct rule *find_same_pattern(const struct rule *rule, enum stream stream) {
    for (struct rule **each = rule->same_pattern; each != NULL && *each != rule; each++) {
        if (conditions_cover(*each, rule, stream)) {
            return *each;
        }
    }
    return NULL;
}

// An earlier rule that takes all of this rule's lines, or NULL. Each stream may have its own.
static const struct rule *find_cover(const struct ruleset *rules, const struct rule *rule) {
    const struct rule *cover = NULL;
    for (enum stream stream = STREAM_STDOUT; stream < STREAM_COUNT; stream++) {
        if (rule->on_stream[stream]) {
            cover = find_same_pattern(rule, stream) ?: find_wider_rule(rules, rule, stream);
            if (cover == NULL) {
                break;
            }
        }
    }
    return cover;
}

static const char *glob_with_a_folder(const struct rule *rule) {
    const char *const globs[] = {rule->library, rule->via, rule->program};
    for (size_t i = 0; i < sizeof globs / sizeof *globs; i++) {
        // In brackets, a slash may be one choice among others.
        if (globs[i] != NULL && globs[i][strcspn(globs[i], "/[")] == '/') {
            return globs[i];
        }
    }
    return NULL;
}

bool reach_warn(const struct ruleset *rules, const struct rule *rule) {
    const char *name = rule->tally->name;
    const char *pattern = rule->pattern != NULL ? regex_pattern(rule->pattern) : NULL;
    if (pattern != NULL && demands_unseen_bytes(rule->pattern)) {
        report_on_rule(rule, false, pattern,
                       "rule %s can never apply: rules see a line without its ending and colour "
                       "escapes; leave those out, and use `block` for several lines",
                       name);
        return true;
    }
    if (glob_with_a_folder(rule) != NULL) {
        report_on_rule(
            rule, false, glob_with_a_folder(rule),
            "rule %s can never apply: `library`, `via` and `program` are compared with a "
            "file's name; leave out the folder",
            name);
        return true;
    }
    if (rule->after != NULL && !glob_names_a_rule(rule->after, rules)) {
        report_on_rule(rule, false, rule->after,
                       "rule %s can never apply: `after` names no rule; give a rule's whole name, "
                       "or a glob over names",
                       name);
        return true;
    }
    const struct rule *cover = find_cover(rules, rule);
    if (cover == NULL || rules_may_overlap(cover, rule)) {
        return false;
    }
    char line[16] = ""; // a rule from a variable has none
    if (cover->line != 0) {
        snprintf(line, sizeof line, ":%u", cover->line);
    }
    // Mutes come after all rules, wherever they are written.
    report_on_rule(rule, false, rule->mute ?: pattern,
                   "rule %s can never apply: rule %s (%s%s) takes its lines first; %s that rule, "
                   "or remove it",
                   name, cover->tally->name, cover->file, line,
                   rule->mute != NULL ? "narrow" : "move it above");
    return true;
}

// A `keep` rule that does nothing else is the documented way to overrule a preset.
static bool only_keeps(const struct rule *rule) {
    return rule->action == ACTION_KEEP && rule->format == NULL && rule->first == 0 &&
           !rule->is_from_preset;
}

// If all of a preset's rules, from `first` up to `end`, are covered: the last one's cover.
static const struct rule *find_preset_cover(const struct ruleset *rules, const struct rule *first,
                                            const struct rule *end) {
    const struct rule *cover = NULL;
    for (const struct rule *rule = first; rule < end; rule++) {
        cover = find_cover(rules, rule);
        if (cover == NULL || cover->file == rule->file || only_keeps(cover)) {
            return NULL;
        }
    }
    return cover;
}

size_t reach_warn_of_presets(const struct ruleset *rules) {
    if (rules->count == 0) {
        return 0;
    }
    const struct rule *all_end = rules->rules + rules->count;
    size_t warnings = 0;
    for (const struct rule *first = rules->rules, *end = first; first < all_end; first = end) {
        while (end < all_end && end->file == first->file) {
            end++;
        }
        const struct rule *cover =
            first->is_from_preset ? find_preset_cover(rules, first, end) : NULL;
        if (cover != NULL) {
            report_on_rule(cover, false, NULL,
                           "preset %s can never apply: rule %s takes its lines first; narrow that "
                           "rule, or put { include = \"@%s\"; } above it",
                           first->file, cover->tally->name, first->file);
            warnings++;
        }
    }
    return warnings;
}

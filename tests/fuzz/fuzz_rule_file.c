// The input is a rule file. It gives either usable rules or well-formed errors, and the same
// with a byte order mark and CRLF.
#include "fuzz.h"
#include "loader/loader.h"

struct reading {
    size_t lines_in_file;
    bool may_include;
    size_t errors;
    struct buffer places; // of the errors, or else of the rules
};

static void check_report(void *context, const struct load_error *load_error) {
    const struct reading *reading = context;
    if (!reading->may_include) {
        require(strcmp(load_error->file, "text") == 0, "an error is in the file, not in a preset");
        require(load_error->line <= reading->lines_in_file, "an error is on a line of the file");
    }
    require(*load_error->message != '\0', "an error has a message");
    for (const char *at = load_error->message; *at != '\0'; at++) {
        require((unsigned char)*at >= ' ', "a message has no control characters");
    }
    require(text_count(load_error->source, "\n") == 0, "the quoted source is one line");
}

static void check_error(void *context, const struct load_error *load_error) {
    struct reading *reading = context;
    check_report(reading, load_error);
    reading->errors++;
    buffer_printf(&reading->places, "error %u\n", load_error->line);
}

static void check_rule(const struct rule *rule) {
    const bool shows = rule->action == ACTION_KEEP || rule->action == ACTION_ROUTE;
    const bool has_boundary = rule->block.kind == BLOCK_UNTIL || rule->block.kind == BLOCK_WHILE;
    require(rule->action < ACTION_COUNT, "a rule has an action");
    require(rule->tally != NULL && *rule->tally->name != '\0', "a rule has a name");
    require((rule->action == ACTION_ROUTE) == (rule->to != NULL), "just routes have a destination");
    require(shows || (rule->format == NULL && rule->first == 0), "what is hidden has no format");
    require(!rule->split || rule->pattern != NULL, "a split has a pattern");
    require(rule->repeats == NULL || rule->first > 0, "a key has a limit");
    require(!rule->copy || rule->action == ACTION_ROUTE, "just routes copy");
    require(!rule->frame || regex_group_count(rule->pattern) > 0, "a frame has its length");
    require(rule->dropped_format == NULL || rule->dropped != NULL, "a format has a destination");
    require(has_boundary == (rule->block.boundary != NULL), "a block has its boundary");
}

static struct reading load(struct text file) {
    struct reading reading = {.lines_in_file = text_count(file, "\n") + 1,
                              .may_include = text_count(file, "include") > 0};
    struct ruleset *rules = load_rules(&(struct load_request){
        .text = file,
        .with_examples = true,
        .home = "/home/user",
        .only_supplied_files = true,
        .report = check_error,
        .load_warn = check_report,
        .context = &reading,
    });
    require((rules == NULL) == (reading.errors > 0), "there are rules or errors, never both");
    for (size_t i = 0; rules != NULL && i < rules->count; i++) {
        const struct rule *rule = &rules->rules[i];
        check_rule(rule);
        buffer_printf(&reading.places, "rule %s %s\n", rule->tally->name,
                      rule->pattern != NULL ? regex_pattern(rule->pattern) : "");
    }
    ruleset_free(rules);
    return reading;
}

static void save_as_on_windows(struct text file, struct buffer *saved) {
    buffer_append_string(saved, "\xEF\xBB\xBF");
    for (size_t i = 0; i < file.length; i++) {
        if (file.bytes[i] == '\n') {
            buffer_append_byte(saved, '\r');
        }
        buffer_append_byte(saved, file.bytes[i]);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const struct text file = {(const char *)data, size};
    struct buffer windows_file = {0};
    save_as_on_windows(file, &windows_file);
    struct reading plain = load(file);
    struct reading windows = load(buffer_text(&windows_file));
    require(buffers_equal(&plain.places, &windows.places), "a BOM and CRLF change nothing");
    buffer_free(&plain.places);
    buffer_free(&windows.places);
    buffer_free(&windows_file);
    return 0;
}

#include "loader/mute.h"

#include "loader/advice.h"
#include "loader/rule.h"
#include "loader/tally.h"

static const char VIA[] = "via:";

static bool is_via(const char *value) {
    return text_starts_with(text_of(value), VIA);
}

// Libraries are known by their file names, and a shell completes a whole path.
static const char *glob_of(const char *value) {
    const char *glob = value + (is_via(value) ? strlen(VIA) : 0);
    return basename(glob + strspn(glob, " "));
}

void request_mute(struct loading *loading, unsigned line, const char *value) {
    if (*glob_of(value) == '\0') {
        load_fail(loading, line,
                  "\"%.80s\" names no library; write a glob such as libfoo* or via:libfoo*", value);
        return;
    }
    advise_on_pattern(loading, line, "the glob", value);
    const struct pending_mute mute = {value, loading->source.name, line};
    if (!buffer_append(&loading->mutes, (struct text){(const char *)&mute, sizeof mute})) {
        checked(loading, NULL);
    }
}

static void add_mute_rule(struct loading *loading, const struct pending_mute *mute) {
    loading_enter(loading, (struct source_file){.name = mute->file});
    struct rule *rule = add_rule(loading, mute->line);
    if (rule == NULL) {
        return;
    }
    const char *glob = glob_of(mute->value);
    rule->tally = tally_named(loading, "mute");
    rule->mute = mute->value;
    rule->action = ACTION_DROP;
    rule->except_level = LEVEL_ERROR;
    if (is_via(mute->value)) {
        rule->via = glob;
    } else {
        rule->library = glob;
        rule->only_libraries = strcmp(glob, "*") == 0;
    }
}

void add_mute_rules(struct loading *loading) {
    const struct pending_mute *mutes = (const struct pending_mute *)loading->mutes.bytes;
    for (size_t i = 0; i < loading->mutes.length / sizeof *mutes; i++) {
        add_mute_rule(loading, &mutes[i]);
    }
}

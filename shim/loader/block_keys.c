#include "loader/block_keys.h"

enum key {
    LINES,
    UNTIL,
    WHILE,
    OPEN,
    HAVING,
    ENDING,
    KEY_COUNT
};
static const char *const KEYS[] = {"lines", "until", "while", "open", "having", "ending", NULL};

enum {
    MAX_LINES = 999999999
};

void read_block(struct loading *loading, const config_setting_t *group, struct block_rule *block) {
    if (group == NULL) {
        return;
    }
    if (!config_setting_is_group(group)) {
        load_fail(loading, line_of(group), "block takes braces; write block = { lines = 3; };");
        return;
    }
    const size_t errors = loading->errors;
    const config_setting_t *found[KEY_COUNT] = {0};
    read_keys(loading, group, "block key", KEYS, found);

    const int ends = (found[LINES] != NULL) + (found[UNTIL] != NULL) + (found[WHILE] != NULL);
    if (ends > 1) {
        load_fail(loading, line_of(group), "lines, until and while do not go together; keep one");
    } else if (ends == 0 && loading->errors == errors) {
        load_fail(loading, line_of(group), "the block has no end; add lines, until or while");
    } else if (ends == 1 && found[OPEN] != NULL && found[UNTIL] == NULL) {
        load_fail(loading, line_of(found[OPEN]),
                  "open only goes with until; remove it, or use until");
    }
    block->kind = found[UNTIL] ? BLOCK_UNTIL : (found[WHILE] ? BLOCK_WHILE : BLOCK_LINES);
    block->lines = (uint32_t)read_integer(loading, found[LINES], 1, MAX_LINES, 1);
    block->boundary = read_regex(loading, found[UNTIL] ? found[UNTIL] : found[WHILE], false);
    block->open = read_regex(loading, found[OPEN], false);
    block->having = read_regex(loading, found[HAVING], false);
    block->ending = read_regex(loading, found[ENDING], false);
}

#include "exec/inherit.h"

#include "base/buffer.h"
#include "base/environment.h"
#include "base/hash.h"
#include "base/memory.h"
#include "loader/loader.h"
#include "process/process.h"

#include <stdlib.h>
#include <unistd.h>

static const char LOG_VARIABLE[] = "QUIET_LOG";
static const char REPORTED_VARIABLE[] = "QUIET_REPORTED";
static const char PRELOAD_VARIABLE[] = "LD_PRELOAD";

// What may follow the log's identity in QUIET_LOG.
static const char FROM_LAUNCHER[] = ":launcher";
static const char FORWARDED[] = ":forwarded";

// No file has this identity.
static const struct file_id NO_LOG = {0, 0};

// Go reads the environment from where the kernel put it, so its children never get a variable that
// was added; they only get an entry that was overwritten. The one entry sure to exist is
// LD_PRELOAD, where the dynamic loader ignores extra separators. So in that original array, and
// only there, the log's identity is appended to it, a space for each 0 and a colon for each 1.
enum {
    WORD_BITS = 64,
    MARK_LENGTH = 2 * WORD_BITS
};

static void append_bits(struct buffer *out, uint64_t word) {
    for (int bit = WORD_BITS - 1; bit >= 0; bit--) {
        buffer_append_byte(out, (word >> bit & 1) != 0 ? ':' : ' ');
    }
}

static uint64_t read_bits(const char *bits) {
    uint64_t word = 0;
    for (size_t i = 0; i < WORD_BITS; i++) {
        word = word << 1 | (bits[i] == ':');
    }
    return word;
}

static const char *mark_in(const char *preload) {
    const size_t length = preload != NULL ? strlen(preload) : 0;
    const char *mark = length > MARK_LENGTH ? preload + length - MARK_LENGTH : NULL;
    return mark != NULL && strspn(mark, " :") == MARK_LENGTH ? mark : NULL;
}

static void set_variable(const char *name, struct buffer *value) {
    if (buffer_append_byte(value, '\0') && !value->failed) {
        environment_set(name, value->bytes);
    }
}

static bool move_to_a_copy_of_the_environment(void) {
    size_t count = 0;
    while (environ[count] != NULL) {
        count++;
    }
    char **copy = memory_allocate_zeroed(count + 1, sizeof *copy);
    if (copy != NULL) {
        environ = memcpy(copy, environ, count * sizeof *copy);
    }
    return copy != NULL;
}

char **inherit_preload_slot_for_go(void) {
    static char **original;
    if (original == NULL) {
        char **slot = environment_slot(PRELOAD_VARIABLE);
        original = slot != NULL && move_to_a_copy_of_the_environment() ? slot : NULL;
    }
    return original;
}

static void add_mark(char **slot, struct file_id log) {
    struct buffer variable = {0};
    buffer_append_string(&variable, *slot);
    append_bits(&variable, log.device);
    append_bits(&variable, log.inode);
    if (buffer_append_byte(&variable, '\0') && !variable.failed) {
        *slot = variable.bytes;
    } else {
        buffer_free(&variable);
    }
}

static void publish(struct file_id log, const char *note) {
    char **for_go = environment_get(PRELOAD_VARIABLE) ? inherit_preload_slot_for_go() : NULL;
    if (for_go != NULL && mark_in(*for_go) == NULL) {
        add_mark(for_go, log);
    }
    struct buffer value = {0};
    buffer_append_number(&value, log.device);
    buffer_append_byte(&value, ':');
    buffer_append_number(&value, log.inode);
    buffer_append_string(&value, note);
    set_variable(LOG_VARIABLE, &value);
    buffer_free(&value);
}

// The mark has done its work, and a deliberate new start (quiet run) must not find it.
static void remove_mark(const char *preload, const char *mark) {
    struct buffer value = {0};
    buffer_append(&value, (struct text){preload, (size_t)(mark - preload)});
    set_variable(PRELOAD_VARIABLE, &value);
    buffer_free(&value);
}

bool inherit_log(struct file_id *log) {
    const char *told = environment_get(LOG_VARIABLE);
    const char *preload = environment_get(PRELOAD_VARIABLE);
    const char *mark = mark_in(preload);
    struct stat status;
    *log = NO_LOG;
    if (told != NULL || mark != NULL) {
        process_note_relatives();
    }
    if (told != NULL) {
        char *end = NULL;
        log->device = strtoull(told, &end, 10);
        log->inode = *end == ':' ? strtoull(end + 1, NULL, 10) : 0;
    } else if (mark != NULL) {
        *log = (struct file_id){read_bits(mark), read_bits(mark + WORD_BITS)};
        publish(*log, "");
        remove_mark(preload, mark);
    } else {
        *log = fstat(STDOUT_FILENO, &status) == 0 ? file_id_of(&status) : NO_LOG;
        publish(*log, "");
    }
    return !file_id_equals(*log, NO_LOG);
}

bool inherit_launched_log(struct file_id *log, bool is_launcher) {
    const char *note = strrchr(environment_get(LOG_VARIABLE) ?: "", ':') ?: "";
    const bool is_launched = strcmp(note, FROM_LAUNCHER) == 0;
    bool is_forwarded = strcmp(note, FORWARDED) == 0;
    struct stat status;
    if (!(is_launched || is_launcher) || fstat(STDOUT_FILENO, &status) != 0) {
        return is_forwarded;
    }
    if (is_launched && !file_id_equals(*log, file_id_of(&status))) {
        *log = file_id_of(&status);
        is_forwarded = true;
    }
    if (is_launcher && file_id_equals(*log, file_id_of(&status))) {
        publish(*log, FROM_LAUNCHER);
    } else {
        publish(*log, is_forwarded ? FORWARDED : "");
    }
    return is_forwarded;
}

static bool is_relative(const char *entry) {
    return *entry != '/' && *entry != PRESET_MARK && *entry != ':' && *entry != '\0';
}

static void append_working_folder(struct buffer *out) {
    const size_t start = out->length;
    // The list has no way to write a colon, so the path then stays relative.
    if (buffer_append_working_folder(out) && memchr(out->bytes + start, ':', out->length - start)) {
        out->length = start;
    }
}

void inherit_rule_files(const char *list) {
    struct buffer absolute = {0};
    for (const char *entry = list; entry != NULL;) {
        const size_t length = strcspn(entry, ":");
        if (is_relative(entry)) {
            append_working_folder(&absolute);
        }
        buffer_append(&absolute, (struct text){entry, length + 1});
        entry = entry[length] == ':' ? entry + length + 1 : NULL;
    }
    if (list != NULL && !absolute.failed && strcmp(absolute.bytes, list) != 0) {
        environment_set("QUIET_CONFIG", absolute.bytes);
    }
    buffer_free(&absolute);
}

bool inherit_is_new_warning(struct text line) {
    const uint64_t hash = hash_text(line);
    const char *reported = environment_get(REPORTED_VARIABLE);
    if (reported != NULL && strtoull(reported, NULL, 10) == hash) {
        return false;
    }
    struct buffer value = {0};
    buffer_append_number(&value, hash);
    set_variable(REPORTED_VARIABLE, &value);
    buffer_free(&value);
    return true;
}

#include "base/environment.h"

#include "base/buffer.h"
#include "base/memory.h"

#include <sys/auxv.h>
#include <unistd.h>

char **environment_slot(const char *name) {
    const size_t length = strlen(name);
    for (char **slot = environ; slot != NULL && *slot != NULL; slot++) {
        if (**slot == *name && strncmp(*slot, name, length) == 0 && (*slot)[length] == '=') {
            return slot;
        }
    }
    return NULL;
}

const char *environment_get(const char *name) {
    char **slot = environment_slot(name);
    if (slot == NULL || getauxval(AT_SECURE) != 0) {
        return NULL;
    }
    const char *value = *slot + strlen(name) + 1;
    return *value != '\0' ? value : NULL;
}

char *environment_make_entry(const char *name, const char *value) {
    struct buffer entry = {0};
    buffer_append_string(&entry, name);
    buffer_append_byte(&entry, '=');
    buffer_append(&entry, (struct text){value, strlen(value) + 1});
    if (entry.failed) {
        buffer_free(&entry);
    }
    return entry.bytes;
}

static bool add_entry(char *entry) {
    size_t count = 0;
    while (environ != NULL && environ[count] != NULL) {
        count++;
    }
    char **longer = memory_allocate_zeroed(count + 2, sizeof(char *));
    if (longer == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        longer[i] = environ[i];
    }
    longer[count] = entry;
    environ = longer;
    return true;
}

bool environment_set(const char *name, const char *value) {
    char *entry = environment_make_entry(name, value);
    if (entry == NULL) {
        return false;
    }
    char **slot = environment_slot(name);
    if (slot == NULL) {
        return add_entry(entry);
    }
    *slot = entry;
    return true;
}

bool environment_is_on(const char *name) {
    static const char *const SPELLINGS[] = {"1", "true", "yes", "on"};
    const char *value = environment_get(name);
    if (value == NULL) {
        return false;
    }
    // A file of variables that was saved on Windows leaves a '\r'.
    const size_t length = strcspn(value, "\r");
    for (size_t i = 0; i < sizeof SPELLINGS / sizeof *SPELLINGS; i++) {
        if (length == strlen(SPELLINGS[i]) && strncasecmp(value, SPELLINGS[i], length) == 0) {
            return true;
        }
    }
    return false;
}

bool environment_switches_off(void) {
    return environment_is_on("QUIET_OFF");
}

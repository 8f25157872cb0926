#include "service/control.h"

#include "base/clock.h"
#include "base/futex.h"
#include "base/hash.h"

enum {
    HOLDER_TIMEOUT_MS = 500,
    QUEUE_TIMEOUT_MS = 5000, // for a lock that keeps changing hands
};

// The high half checks the low half, so that stray bytes cannot pause a service.
static uint64_t command_encode(struct control_command command) {
    const uint64_t low = command.reloads << 1 | command.paused;
    return hash_combine(SERVICE_MAGIC, low) << 32 | low;
}

bool command_decode(uint64_t word, struct control_command *command) {
    *command = (struct control_command){(uint32_t)word >> 1, (word & 1) != 0};
    return word == command_encode(*command);
}

enum control_state control_check(const struct control *control, const char *name) {
    if (control->magic != SERVICE_MAGIC) {
        return CONTROL_DAMAGED;
    }
    if (control->layout != SERVICE_LAYOUT) {
        return CONTROL_OTHER_VERSION;
    }
    struct control_command command;
    const bool is_valid = strncmp(control->name, name, sizeof control->name) == 0 &&
                          command_decode(control->command, &command);
    return is_valid ? CONTROL_VALID : CONTROL_DAMAGED;
}

// The lock is odd while it is held, and every taking gives it a new value.
uint32_t control_lock(struct control *control) {
    const int64_t start_ms = clock_monotonic_ms();
    int64_t holder_seen_ms = start_ms;
    for (uint32_t holder = control->lock;;) {
        const int64_t now_ms = clock_monotonic_ms();
        uint32_t value = control->lock;
        if (value != holder) {
            holder = value;
            holder_seen_ms = now_ms;
        }
        const uint32_t key = (value + 1) | 1;
        const bool may_take = value % 2 == 0 || now_ms - holder_seen_ms > HOLDER_TIMEOUT_MS;
        if (may_take && atomic_compare_exchange_strong(&control->lock, &value, key)) {
            return key;
        }
        if (now_ms - start_ms > QUEUE_TIMEOUT_MS) {
            control->lock = key;
            return key;
        }
        futex_wait(&control->lock, value, 1);
    }
}

void control_unlock(struct control *control, uint32_t key) {
    atomic_compare_exchange_strong(&control->lock, &key, key + 1);
}

void control_start_run(struct control *control, const char *name, uint64_t token, bool paused) {
    control->magic = 0;
    control->layout = SERVICE_LAYOUT;
    memcpy(control->name, name, strlen(name) + 1);
    control->token = token;
    control->started_ms = clock_wall_ms();
    control->reload_failures = 0;
    memset(control->slots, 0, sizeof control->slots);
    control_set_command(control, (struct control_command){.paused = paused});
    control->magic = SERVICE_MAGIC;
}

void control_set_command(struct control *control, struct control_command command) {
    control->command = command_encode(command);
}

static uint64_t publication_checksum(uint32_t reloads, uint64_t configs, struct text files) {
    return hash_combine(hash_combine(hash_text(files), configs), reloads);
}

void control_publish(struct control *control, uint32_t reloads, uint64_t configs,
                     struct text files) {
    struct publication *publication = &control->publications[reloads % 2];
    memcpy(publication->files, files.bytes, files.length);
    publication->length = (uint32_t)files.length;
    publication->configs = configs;
    publication->wall_ms = clock_wall_ms();
    publication->checksum = publication_checksum(reloads, configs, files);
}

bool control_copy_files(const struct control *control, uint32_t reloads, uint64_t config,
                        struct buffer *files) {
    const struct publication *publication = &control->publications[reloads % 2];
    const uint64_t configs = publication->configs;
    // The length is read once, as it may change between the check and the copy.
    const size_t length = *(const volatile uint32_t *)&publication->length;
    return (configs & config) != 0 && length <= PUBLICATION_BYTES &&
           buffer_append(files, (struct text){publication->files, length}) &&
           publication->checksum == publication_checksum(reloads, configs, buffer_text(files));
}

bool control_reloaded_since(const struct control *control, uint32_t reloads, int64_t wall_ms) {
    return reloads > 0 && control->publications[reloads % 2].wall_ms >= wall_ms;
}

// Finding the services that this user may see. Root sees everyone's, and writes USER/NAME where a
// name alone would mean its own or could mean several.
#pragma once

#include "service/shard.h"

enum {
    MAX_SHARDS = 16,
    MAX_USER_NAME_LENGTH = 32,
};

struct service {
    char user[MAX_USER_NAME_LENGTH + 1];
    char label[MAX_USER_NAME_LENGTH + 1 + MAX_SERVICE_NAME_LENGTH + 1]; // what to type for it
    size_t shard_count;
    struct shard shards[MAX_SHARDS]; // the first is its own user's
};

struct services {
    size_t count;
    struct service *items;
};

enum lookup {
    FOUND,
    FOUND_NONE,
    FOUND_SEVERAL
};

// A label is NAME or USER/NAME. The service may be damaged. On FOUND it must be closed.
enum lookup service_find(const char *label, bool writable, struct service *service);

// The same, but reports why not.
bool service_open(const char *label, bool writable, struct service *service);
void service_close(struct service *service);

// These report why not.
bool service_is_valid(const struct service *service);
bool service_is_running(const struct service *service);

size_t service_processes(const struct service *service);

// In order of their labels. One whose name is damaged is left out.
struct services services_open_all(void);
void services_close(struct services *services);

#include "cli/service/find.h"

#include "cli/report.h"

#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

// By name, and then by user. So root's own shard comes ahead of its workers'.
static int compare_shards(const void *left, const void *right) {
    const struct shard *one = left;
    const struct shard *other = right;
    const int order = strcmp(one->name, other->name);
    return order != 0 ? order : (one->user > other->user) - (one->user < other->user);
}

static void init_service(struct service *service, const struct shard *shard) {
    *service = (struct service){.shard_count = 1, .shards[0] = *shard};
    const struct passwd *account = getpwuid(shard->user);
    if (account != NULL && strlen(account->pw_name) <= MAX_USER_NAME_LENGTH) {
        snprintf(service->user, sizeof service->user, "%s", account->pw_name);
    } else {
        snprintf(service->user, sizeof service->user, "%u", shard->user);
    }
}

// Makes services of sorted shards that have one name.
static void add_services(struct services *services, const struct shard *shards, size_t count) {
    struct service *first = &services->items[services->count];
    struct service *end = first;
    const uint64_t roots_token = shards->user == 0 ? shards->token : 0;
    for (const struct shard *shard = shards; shard < shards + count; shard++) {
        if (shard_belongs_to(shard, roots_token) && first->shard_count < MAX_SHARDS) {
            first->shards[first->shard_count++] = *shard;
        } else {
            init_service(end++, shard);
        }
    }
    for (struct service *service = first; service < end; service++) {
        char *label = service->label;
        if (end - first > 1 && service->shards[0].user != geteuid()) {
            label = stpcpy(stpcpy(label, service->user), "/");
        }
        memcpy(label, shards->name, sizeof shards->name);
        services->count++;
    }
}

// With NULL, those of every name.
static struct services open_named(const char *name, bool writable) {
    struct buffer found = {0};
    struct segment_cursor cursor = {0};
    for (struct shard shard; shard_next(name, &cursor, writable, &shard);) {
        require_memory(buffer_append(&found, (struct text){(const char *)&shard, sizeof shard}));
    }
    struct shard *shards = (struct shard *)found.bytes;
    const size_t count = found.length / sizeof *shards;
    struct services services = {.items = calloc(count + 1, sizeof *services.items)};
    require_memory(services.items != NULL);
    if (count > 0) {
        qsort(shards, count, sizeof *shards, compare_shards);
    }
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && strcmp(shards[end].name, shards[start].name) == 0) {
            end++;
        }
        add_services(&services, &shards[start], end - start);
    }
    buffer_free(&found);
    return services;
}

static const char *name_in(const char *label) {
    const char *slash = strchr(label, '/');
    return slash != NULL ? slash + 1 : label;
}

static bool is_meant(const struct service *service, const char *label) {
    const struct text user = {label, (size_t)(name_in(label) - label)};
    if (user.length == 0) {
        return strcmp(service->label, label) == 0;
    }
    char *end = NULL;
    return text_equals(text_slice(user, 0, user.length - 1), service->user) ||
           (strtoul(label, &end, 10) == service->shards[0].user && *end == '/' && end != label);
}

enum lookup service_find(const char *label, bool writable, struct service *service) {
    struct services named = open_named(name_in(label), writable);
    enum lookup result = named.count > 1 && label == name_in(label) ? FOUND_SEVERAL : FOUND_NONE;
    for (size_t i = 0; i < named.count && result != FOUND; i++) {
        if (is_meant(&named.items[i], label)) {
            *service = named.items[i];
            named.items[i].shard_count = 0;
            result = FOUND;
        }
    }
    services_close(&named);
    return result;
}

static void point_to_others(const char *name, bool only_running) {
    struct services named = open_named(name, false);
    for (const struct service *other = named.items; other < named.items + named.count; other++) {
        if (!only_running || service_processes(other) > 0) {
            report_note("%s has a service of this name; for that one, write %s", other->user,
                        other->label);
        }
    }
    services_close(&named);
}

bool service_open(const char *label, bool writable, struct service *service) {
    const enum lookup result = service_find(label, writable, service);
    if (result == FOUND_SEVERAL) {
        report_error("\"%s\" could mean several services", label);
        point_to_others(label, false);
    } else if (result == FOUND_NONE) {
        report_error("%s no service \"%s\"; `quiet status` lists %s",
                     geteuid() == 0 ? "there is" : "you have", label,
                     geteuid() == 0 ? "them" : "yours, and as root everyone's");
    } else if (label == name_in(label) && service_processes(service) == 0) {
        point_to_others(label, true);
    }
    return result == FOUND;
}

void service_close(struct service *service) {
    for (size_t i = 0; i < service->shard_count; i++) {
        shard_close(&service->shards[i]);
    }
}

size_t service_processes(const struct service *service) {
    size_t count = 0;
    for (size_t i = 0; i < service->shard_count; i++) {
        count += shard_processes(&service->shards[i]);
    }
    return count;
}

bool service_is_valid(const struct service *service) {
    for (size_t i = 0; i < service->shard_count; i++) {
        if (service->shards[i].state == CONTROL_OTHER_VERSION) {
            report_error("%s uses another version of libquiet; use that version's `quiet`",
                         service->label);
            return false;
        }
        if (service->shards[i].state == CONTROL_DAMAGED) {
            report_error("the shared memory of %s is damaged; its processes still filter, and "
                         "a restart fixes it",
                         service->label);
            return false;
        }
    }
    return true;
}

bool service_is_running(const struct service *service) {
    const bool is_running = service_processes(service) > 0;
    if (!is_running) {
        report_error("%s has ended", service->label);
    }
    return is_running;
}

static int compare_labels(const void *one, const void *other) {
    return strcmp(((const struct service *)one)->label, ((const struct service *)other)->label);
}

struct services services_open_all(void) {
    const struct services all = open_named(NULL, false);
    qsort(all.items, all.count, sizeof *all.items, compare_labels);
    return all;
}

void services_close(struct services *services) {
    for (size_t i = 0; i < services->count; i++) {
        service_close(&services->items[i]);
    }
    free(services->items);
}

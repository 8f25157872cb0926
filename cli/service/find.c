#include "cli/service/find.h"

#include "cli/report.h"

#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

static struct service *add_service(struct services *services) {
    services->items = reallocarray(services->items, services->count + 1, sizeof *services->items);
    require_memory(services->items != NULL);
    return &services->items[services->count++];
}

static void init_service(struct service *service, const char *name, struct shard shard) {
    *service = (struct service){.shard_count = 1, .shards[0] = shard};
    snprintf(service->name, sizeof service->name, "%s", name);
    const struct passwd *account = getpwuid(shard.user);
    if (account != NULL && strlen(account->pw_name) <= MAX_USER_NAME_LENGTH) {
        snprintf(service->user, sizeof service->user, "%s", account->pw_name);
    } else {
        snprintf(service->user, sizeof service->user, "%u", shard.user);
    }
}

static void label_services(struct services *named) {
    for (struct service *service = named->items; service < named->items + named->count; service++) {
        char *end = service->label;
        if (named->count > 1 && service->shards[0].user != geteuid()) {
            end = stpcpy(stpcpy(end, service->user), "/");
        }
        memcpy(end, service->name, strlen(service->name) + 1);
    }
}

// This user's own comes first.
static struct services open_named(const char *name, bool writable) {
    struct services named = {0};
    struct shard shard;
    struct segment own;
    uint64_t token = 0;
    if (segment_find(name, geteuid(), SEGMENT_CONTROL, &own)) {
        shard_open(name, &own, writable, &shard);
        init_service(add_service(&named), name, shard);
        token = shard.token;
    }
    for (int cursor = 0; geteuid() == 0 && shard_next(name, &cursor, writable, &shard);) {
        if (shard.user == 0) {
            shard_close(&shard);
        } else if (shard_belongs_to(&shard, token) && named.items->shard_count < MAX_SHARDS) {
            named.items->shards[named.items->shard_count++] = shard;
        } else {
            init_service(add_service(&named), name, shard);
        }
    }
    label_services(&named);
    return named;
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
        count += service->shards[i].processes;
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
        report_error("%s has ended, and will start afresh", service->label);
    }
    return is_running;
}

// Names are safe to show only because of these checks: the memory is another user's.
static bool read_name(const struct segment *segment, char *name) {
    const struct control *control =
        segment->status.shm_segsz == sizeof *control ? segment_attach(segment, false) : NULL;
    if (control == NULL) {
        return false;
    }
    *(char *)mempcpy(name, control->name, MAX_SERVICE_NAME_LENGTH) = '\0';
    segment_detach(control);
    return is_service_name(name) && segment_is(segment, name, SEGMENT_CONTROL);
}

static bool is_listed(const struct services *services, const char *name) {
    for (size_t i = 0; i < services->count; i++) {
        if (strcmp(services->items[i].name, name) == 0) {
            return true;
        }
    }
    return false;
}

static int compare_labels(const void *one, const void *other) {
    return strcmp(((const struct service *)one)->label, ((const struct service *)other)->label);
}

struct services services_open_all(void) {
    struct services all = {0};
    struct segment segment;
    for (int cursor = 0; segment_next(&cursor, &segment);) {
        char name[MAX_SERVICE_NAME_LENGTH + 1];
        if (read_name(&segment, name) && !is_listed(&all, name)) {
            const struct services named = open_named(name, false);
            for (size_t i = 0; i < named.count; i++) {
                *add_service(&all) = named.items[i];
            }
            free(named.items);
        }
    }
    if (all.count > 0) {
        qsort(all.items, all.count, sizeof *all.items, compare_labels);
    }
    return all;
}

void services_close(struct services *services) {
    for (size_t i = 0; i < services->count; i++) {
        service_close(&services->items[i]);
    }
    free(services->items);
}

// For the static command. glibc's versions of these functions load the machine's name service
// modules, which may belong to another glibc and then crash. These read only the local files.
#include <grp.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_GROUPS = 1024
};

struct passwd *getpwuid(uid_t user) {
    FILE *file = fopen("/etc/passwd", "re");
    if (file == NULL) {
        return NULL;
    }
    struct passwd *account = fgetpwent(file);
    while (account != NULL && account->pw_uid != user) {
        account = fgetpwent(file);
    }
    fclose(file);
    return account;
}

static bool has_member(const struct group *group, const char *user) {
    char *const *member = group->gr_mem;
    while (*member != NULL && strcmp(*member, user) != 0) {
        member++;
    }
    return *member != NULL;
}

int initgroups(const char *user, gid_t primary) {
    gid_t groups[MAX_GROUPS] = {primary};
    size_t count = 1;
    FILE *file = fopen("/etc/group", "re");
    if (file != NULL) {
        for (const struct group *group; count < MAX_GROUPS && (group = fgetgrent(file)) != NULL;) {
            if (has_member(group, user)) {
                groups[count++] = group->gr_gid;
            }
        }
        fclose(file);
    }
    return setgroups(count, groups);
}

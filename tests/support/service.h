// A service of the test's own, with a name that no other has.
#pragma once

#include "tests/support/e2e.h"

#define SERVICE_TEST(function) cmocka_unit_test_setup_teardown(function, begin_test, end_service)
#define NOISE_RULE "{ name = \"noise\"; match = \"^NOISE\"; action = \"drop\"; }"
#define ONLY_NOISE_RULE "rules = (" NOISE_RULE ");"
#define AS_NOBODY "setpriv --reuid=65534 --regid=65534 --clear-groups "

// As end_test, and frees the service's memory.
int end_service(void **state);

const char *service_name(void);

// tests/hosts/service/member.c in the service, under rules.conf. NULL leaves that file as it is.
Command member_command(const char *rules);

typedef struct {
    Process *process;
    int orders;
} Member;

// Returns once it has joined.
Member start_member(Command command);
// Returns once it has done it.
void order(Member *member, const char *text);
// It must exit with 0. The result lacks its "done" lines.
Result finish_member(Member *member);

// Runs `quiet WORDS SERVICE`.
Result quiet_on_service(const char *words);
// The same, which must succeed with nothing on stderr. Returns its stdout.
Bytes send_command(const char *words);

void assert_counts(const char *rule, long matched, long dropped, long routed, long failed);
void assert_processes(int count);

// Skips the test unless it can make namespaces, as with `unshare --ipc --mount`.
void require_namespaces(void);

// Skips the test without root. Opens the scratch folder to the user nobody, with copies of the
// command, the library and the member as ./quiet, ./libquiet.so and ./member.
void prepare_for_nobody(void);

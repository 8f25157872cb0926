// What syslog and the journal share: a Unix socket, and priorities.
#pragma once

#include "sinks/sink.h"

// Connects if need be, after which `is_stream` is known. Returns 0 or an errno value.
int log_socket_connect(struct sink *sink);

// Sends one record, and the descriptor `attached` unless it is negative. Connect first.
// A daemon that has restarted is found again. Returns 0 or an errno value.
int log_socket_send(struct sink *sink, struct text record, int attached);

// syslog's severity, from 3 to 7.
unsigned log_socket_severity(enum level level);

// The message without its line ending: a record needs none.
struct text log_socket_payload(const struct message *message);

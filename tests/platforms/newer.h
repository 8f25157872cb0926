// What the hosts call and glibc 2.28 lacks. They find it in a library of its own, as old programs
// find closefrom in libbsd.
#pragma once

int gettid(void);
int tgkill(int process, int thread, int signal);
int close_range(unsigned first, unsigned last, int flags);
void closefrom(int lowest);
int execveat(int folder, const char *path, char *const words[], char *const variables[], int flags);
int _Fork(void);
const char *strerrorname_np(int error);
const char *sigabbrev_np(int signal);

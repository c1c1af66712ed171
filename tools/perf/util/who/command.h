/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_COMMAND_H
#define __PERF_WHO_COMMAND_H

#include <stdbool.h>

struct evsel;

/*
 * The user's own command line, being edited into one to suggest. An edit that
 * cannot be made safely spoils the command, and the caller then names the edit.
 * Each function takes a NULL command, as one that is spoilt.
 */
struct who_command;

struct who_command *who_command__new(void);
char *who_command__finish(struct who_command *command);
void who_command__as_root(struct who_command *command);
void who_command__spoil(struct who_command *command);

void who_command__add_modifiers(struct who_command *command, const struct evsel *evsel,
				const char *letters);
void who_command__add_group_modifiers(struct who_command *command, const struct evsel *leader,
				      const char *letters);
void who_command__drop_modifiers(struct who_command *command, const struct evsel *evsel,
				 const char *letters);
bool who_command__has_term(struct who_command *command, const struct evsel *evsel,
			   const char *name);
void who_command__set_term(struct who_command *command, const struct evsel *evsel,
			   const char *name, const char *value);
void who_command__rename(struct who_command *command, const struct evsel *evsel, const char *name);
void who_command__ungroup(struct who_command *command, const struct evsel *evsel);

bool who_command__drop_option(struct who_command *command, const char *long_name);
void who_command__add_option(struct who_command *command, const char *long_name,
			     const char *value);
void who_command__set_rate(struct who_command *command, const struct evsel *evsel, bool freq,
			   unsigned long long value);
bool who_command__is(const char *name);

#endif /* __PERF_WHO_COMMAND_H */

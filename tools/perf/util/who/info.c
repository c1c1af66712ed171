// SPDX-License-Identifier: GPL-2.0
/* Parse what the kernel says about a perf event. */
#include "info.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "strlist.h"

/* With room for a list of every other one of 8192 CPUs. */
#define MAX_FDINFO_SIZE	32768

enum value_kind {
	VALUE_IGNORED,
	VALUE_U64,
	VALUE_U32,
	VALUE_INT,	/* -1 and up */
	VALUE_NONZERO,
	VALUE_STRING,
	VALUE_STATE,
	VALUE_REGS,
	VALUE_REASONS,
};

struct key {
	const char *name;
	size_t len;
	size_t offset;
	enum value_kind kind;
	enum who_detail implies;
	bool is_freq;
};

#define KEY(_name, field, _kind, ...) \
	{ .name = _name, .len = sizeof(_name) - 1, .offset = offsetof(struct who_info, field), \
	  .kind = _kind, __VA_ARGS__ }

#define IGNORED_KEY(_name)	{ .name = _name, .len = sizeof(_name) - 1 }

static const struct key keys[] = {
	/* Every fdinfo starts with these. A key that is not listed is slow to skip. */
	IGNORED_KEY("pos"),
	IGNORED_KEY("flags"),
	IGNORED_KEY("mnt_id"),
	IGNORED_KEY("ino"),
	KEY("perf_event_attr.type", type, VALUE_U32, .implies = WHO_DETAIL__TYPE),
	KEY("pmu_type", pmu_type, VALUE_U32),
	KEY("perf_event_attr.config", config[0], VALUE_U64),
	KEY("perf_event_attr.config1", config[1], VALUE_U64),
	KEY("perf_event_attr.config2", config[2], VALUE_U64),
	KEY("perf_event_attr.config3", config[3], VALUE_U64),
	KEY("perf_event_attr.config4", config[4], VALUE_U64),
	KEY("id", id, VALUE_U64),
	KEY("pmu_name", pmu_name, VALUE_STRING),
	KEY("pmu_exclusive", pmu_exclusive, VALUE_NONZERO),
	KEY("exclusive_class", exclusive_class, VALUE_STRING),
	KEY("conflicts_with", conflicts_with, VALUE_STRING),
	KEY("cpu", cpu, VALUE_INT),
	KEY("target", target, VALUE_INT),
	KEY("ctx_task", ctx_task, VALUE_INT),
	KEY("cgroup_id", cgroup_id, VALUE_U64),
	KEY("state", state, VALUE_STATE, .implies = WHO_DETAIL__FULL),
	KEY("group_leader", group_leader, VALUE_U64),
	KEY("total_time_enabled", total_time_enabled, VALUE_U64),
	KEY("total_time_running", total_time_running, VALUE_U64),
	KEY("perf_event_attr.pinned", pinned, VALUE_NONZERO),
	KEY("perf_event_attr.exclusive", exclusive, VALUE_NONZERO),
	KEY("perf_event_attr.inherit", inherit, VALUE_NONZERO),
	KEY("perf_event_attr.exclude_user", exclude_user, VALUE_NONZERO),
	KEY("perf_event_attr.exclude_kernel", exclude_kernel, VALUE_NONZERO),
	KEY("perf_event_attr.precise_ip", precise_ip, VALUE_U32),
	KEY("perf_event_attr.sample_period", sample_period, VALUE_U64),
	KEY("perf_event_attr.sample_freq", sample_period, VALUE_U64, .is_freq = true),
	KEY("perf_event_attr.bp_type", bp_type, VALUE_U32),
	KEY("perf_event_attr.kprobe_func", kprobe_func, VALUE_STRING),
	KEY("perf_event_attr.exclude_guest", exclude_guest, VALUE_NONZERO),
	KEY("throttled", throttled, VALUE_NONZERO),
	KEY("has_copies", has_copies, VALUE_NONZERO),
	KEY("counters_usable", counters_usable, VALUE_U64),
	KEY("counters_held", counters_held, VALUE_U64),
	KEY("counter_pair", counter_pair, VALUE_NONZERO),
	KEY("shared_regs", shared_regs, VALUE_REGS),
	KEY("turned_away", turned_away, VALUE_U64),
	KEY("turned_away_by", turned_away_by, VALUE_REASONS),
	KEY("turned_away_newest_id", turned_away_newest_id, VALUE_U64),
	KEY("left_at_exec", left_at_exec, VALUE_NONZERO),
	KEY("create_time", create_time, VALUE_U64),
	KEY("bpf_prog_id", bpf_prog_id, VALUE_U32),
	KEY("perf_event_attr.uprobe_path", uprobe_path, VALUE_STRING),
	KEY("turned_away_cpus", turned_away_cpus, VALUE_STRING),
	KEY("parent", parent, VALUE_U64),
	KEY("opener", opener, VALUE_INT),
	KEY("creator", creator, VALUE_STRING),
	KEY("opener_fd", opener_fd, VALUE_INT),
	KEY("file_refs", file_refs, VALUE_INT),
	KEY("mapped", mapped, VALUE_NONZERO),
	KEY("opener_holds", opener_holds, VALUE_NONZERO),
};

static const char *const state_names[] = {
	[WHO_STATE__UNKNOWN]	= "unknown",
	[WHO_STATE__DEAD]	= "dead",
	[WHO_STATE__REVOKED]	= "revoked",
	[WHO_STATE__EXIT]	= "exit",
	[WHO_STATE__INHERITED]	= "inherited",
	[WHO_STATE__ERROR]	= "error",
	[WHO_STATE__OFF]	= "off",
	[WHO_STATE__INACTIVE]	= "inactive",
	[WHO_STATE__ACTIVE]	= "active",
};

const char *who_state__name(enum who_state state)
{
	return state_names[state];
}

static enum who_state parse_state(const char *value)
{
	enum who_state state = WHO_STATE__ACTIVE;

	while (state != WHO_STATE__UNKNOWN && strcmp(value, state_names[state]))
		state--;
	return state;
}

/* In the order of enum who_away. */
static const char *const reason_names[] = {
	"driver", "register", "exclusive", "not_alone", "behind", "first", "other",
};

const char *who_away__name(enum who_away reason)
{
	return reason_names[ffs(reason) - 1];
}

static u32 parse_reasons(char *words)
{
	const char *word;
	u32 reasons = 0;

	while ((word = strsep(&words, " "))) {
		enum who_away reason = WHO_AWAY__DRIVER;

		while (reason != WHO_AWAY__OTHER && strcmp(word, who_away__name(reason)))
			reason <<= 1;
		reasons |= reason;
	}
	return reasons;
}

/* Many events share few strings, so each is stored once. */
static int parse_string(const char *value, struct strlist *strings, const char **result)
{
	const struct str_node *known = strings ? strlist__find(strings, value) : NULL;

	if (known || !strings) {
		*result = known ? known->s : NULL;
		return 0;
	}
	for (const char *c = value; *c; c++) {
		if (*c < ' ' || *c > '~')
			return -EINVAL;
	}
	if (strlist__add(strings, value))
		return -ENOMEM;
	*result = strlist__find(strings, value)->s;
	return 0;
}

/* NAME:COUNT:VALUE, separated by spaces. */
static int parse_regs(char *words, struct strlist *strings, struct who_shared_reg *regs)
{
	for (struct who_shared_reg *reg = regs; words && reg < regs + WHO_INFO_REGS; reg++) {
		char *numbers = strsep(&words, " ");
		const char *name = strsep(&numbers, ":");
		int len = 0, err;

		if (!numbers ||
		    sscanf(numbers, "%3u:0x%16" SCNx64 "%n", &reg->count, &reg->value, &len) != 2 ||
		    numbers[len])
			return -EINVAL;
		err = parse_string(name, strings, &reg->name);
		if (err)
			return err;
	}
	return 0;
}

/* Most numbers are one digit, for which strtoull() would be much of the cost of a listing. */
static bool parse_number(const char *text, u64 *number)
{
	const char *digits = text[0] == '0' && text[1] == 'x' ? text + 2 : text;
	char *end;

	if (isdigit(digits[0]) && !digits[1]) {
		*number = digits[0] - '0';
		return true;
	}
	errno = 0;
	*number = strtoull(text, &end, 0);
	return isdigit(*text) && !*end && !errno;
}

static int parse_value(const struct key *key, char *value, struct strlist *strings, void *field)
{
	u64 number;

	if (key->kind == VALUE_IGNORED)
		return 0;
	if (key->kind == VALUE_STRING)
		return parse_string(value, strings, field);
	if (key->kind == VALUE_REGS)
		return parse_regs(value, strings, field);
	if (key->kind == VALUE_REASONS) {
		*(u32 *)field = parse_reasons(value);
		return 0;
	}
	if (key->kind == VALUE_STATE) {
		*(enum who_state *)field = parse_state(value);
		return 0;
	}
	if (key->kind == VALUE_INT && !strcmp(value, "-1")) {
		*(int *)field = -1;
		return 0;
	}

	if (!parse_number(value, &number))
		return -EINVAL;

	if (key->kind == VALUE_U64)
		*(u64 *)field = number;
	else if (key->kind == VALUE_NONZERO)
		*(bool *)field = number;
	else if (key->kind == VALUE_U32 && number <= UINT32_MAX)
		*(u32 *)field = number;
	else if (key->kind == VALUE_INT && number <= INT_MAX)
		*(int *)field = number;
	else
		return -EINVAL;
	return 0;
}

static bool has_key(const char *line, size_t len, const struct key *key)
{
	return len >= key->len + 2 && line[key->len] == ':' && line[key->len + 1] == '\t' &&
	       !memcmp(line, key->name, key->len);
}

/* *@previous is the key of the line before. Records are alike, so guess from the last one. */
static int parse_line(struct who_info *info, char *line, size_t len, struct strlist *strings,
		      size_t *previous)
{
	static __thread u8 successors[ARRAY_SIZE(keys) + 1];
	size_t index = successors[*previous];
	const struct key *key;

	if (!has_key(line, len, &keys[index])) {
		for (index = 0; index < ARRAY_SIZE(keys) && !has_key(line, len, &keys[index]);)
			index++;
		if (index == ARRAY_SIZE(keys))
			return 0;
		successors[*previous] = index;
	}
	*previous = index;
	key = &keys[index];
	info->detail = max(info->detail, key->implies);
	info->freq |= key->is_freq;
	return parse_value(key, line + key->len + 2, strings, (char *)info + key->offset);
}

void who_info__init(struct who_info *info)
{
	*info = (struct who_info) {
		.pmu_type = WHO_INFO_NO_PMU,
		.turned_away = WHO_INFO_NO_RECORD,
		.cpu = -1,
		.target = WHO_PID__NONE,
		.ctx_task = WHO_PID__NONE,
		.opener = WHO_PID__UNKNOWN,
		.opener_fd = -1,
	};
}

/*
 * Parse the record at *@text, which ends at an empty line or at @end, and move past it.
 * Its strings are kept in @strings, or left out if that is NULL. Returns 1, 0 if there
 * is none, or a negative errno.
 */
int who_info__parse(struct who_info *info, char **text, const char *end, struct strlist *strings)
{
	size_t previous = ARRAY_SIZE(keys);
	int ret = 0;

	who_info__init(info);
	while (ret >= 0 && *text < end) {
		char *line = *text, *newline = memchr(line, '\n', end - line);

		/* A line that was cut short could pass for another number. */
		if (!newline)
			return -EINVAL;
		*newline = '\0';
		*text = newline + 1;
		if (newline > line)
			ret = parse_line(info, line, newline - line, strings, &previous) ?: 1;
		else if (ret)
			break;
	}
	return ret;
}

/* The same for the fdinfo at @path, below @dir_fd. The kernel gives all of it to one read. */
int who_info__read_at(struct who_info *info, int dir_fd, const char *path, struct strlist *strings)
{
	const int fd = openat(dir_fd, path, O_RDONLY | O_CLOEXEC);
	char text[MAX_FDINFO_SIZE], *next = text;
	const ssize_t len = fd < 0 ? -1 : read(fd, text, sizeof(text));
	const int err = len < 0 ? -errno : 0;

	if (fd >= 0)
		close(fd);
	return who_info__parse(info, &next, text + (err ? 0 : len), strings) ?: err;
}

/* Describe a descriptor of this process, without the strings. Returns whether it could. */
bool who_info__read_own(struct who_info *info, int fd)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/self/fdinfo/%d", procfs__mountpoint() ?: "", fd);
	return who_info__read_at(info, AT_FDCWD, path, /*strings=*/NULL) > 0;
}

bool who_info__is_watchdog(const struct who_info *info)
{
	return info->creator && strstarts(info->creator, "watchdog_");
}

bool who_info__conflicts_with(const struct who_info *info, const char *class)
{
	for (const char *words = info->conflicts_with ?: ""; *words;) {
		const size_t len = strcspn(words, " ");

		if (len == strlen(class) && !strncmp(words, class, len))
			return true;
		words += len + !!words[len];
	}
	return false;
}

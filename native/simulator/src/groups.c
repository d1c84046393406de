/* Capability groups of single-chip 310P cards. The caller is checked first, then the arguments, then the board. */
#include <stdatomic.h>

#include "sim.h"

#define SHARED 255 /* as a core count: the remainder */
#define ALL_GROUPS (-1)
#define FIRMWARE_REFUSED INNER

static int admit(struct target t, int callers, bool arguments_valid)
{
    if (session.caller && !CALLER(callers))
        return NOT_PERMITTED;
    if (!arguments_valid)
        return INVALID;
    if (t.code)
        return t.code;
    int64_t board = t.chip->data.board_id;
    return IS(F310P) && (board == 0x64 || board == 0x68 || board == 0x6E || board == 0xC8) ? 0 : NOT_SUPPORTED;
}

static bool valid(int id)
{
    return id >= 0 && id < MAX_GROUPS;
}

/* The cores that the numbered groups before `end` own. */
static int cores_before(const struct chip *chip, int end)
{
    int cores = 0;
    for (const struct group *group = chip->groups; group < chip->groups + end; group++)
        if (group->live && group->ai_cores != SHARED)
            cores += group->ai_cores;
    return cores;
}

static int remainder_of(const struct chip *chip)
{
    return chip->data.ai_cores - cores_before(chip, MAX_GROUPS);
}

static int cores_of(const struct chip *chip, int id)
{
    return chip->groups[id].ai_cores == SHARED ? remainder_of(chip) : chip->groups[id].ai_cores;
}

int group_create(struct target t, int ts, const struct dcmi_capability_group_info *info)
{
    int code = admit(t, ROOT,
                     !ts && info && info->aivector_number == SHARED && info->sdma_number == SHARED &&
                         info->aicpu_number == SHARED && info->active_sq_number == SHARED);
    if (code)
        return code;
    if (info->group_id >= MAX_GROUPS || t.chip->groups[info->group_id].live || info->extend_attribute > 1)
        return FIRMWARE_REFUSED;
    if (info->aicore_number != SHARED && info->aicore_number > (unsigned)remainder_of(t.chip))
        return FIRMWARE_REFUSED;
    struct group *group = &t.chip->groups[info->group_id];
    group->ai_cores = info->aicore_number;
    group->is_default = info->extend_attribute;
    atomic_signal_fence(memory_order_release);
    group->live = true;
    return 0;
}

int group_delete(struct target t, int ts, int id)
{
    int code = admit(t, ROOT, !ts && valid(id));
    if (code)
        return code;
    if (!t.chip->groups[id].live)
        return FIRMWARE_REFUSED;
    t.chip->groups[id].live = false;
    return 0;
}

static struct dcmi_capability_group_info describe(const struct chip *chip, int id)
{
    const struct group *group = &chip->groups[id];
    if (!group->live)
        return (struct dcmi_capability_group_info){.group_id = id};
    int cores = cores_of(chip, id), first = cores_before(chip, group->ai_cores == SHARED ? MAX_GROUPS : id);
    return (struct dcmi_capability_group_info){
        .group_id = id,
        .state = 1,
        .extend_attribute = group->is_default,
        .aicore_number = state->settings.remainder_reads_255 ? group->ai_cores : cores,
        .aivector_number = SHARED,
        .sdma_number = SHARED,
        .aicpu_number = SHARED,
        .active_sq_number = SHARED,
        .aicore_mask = {((1u << cores) - 1) << first},
    };
}

int group_info(struct target t, int ts, int id, struct dcmi_capability_group_info *info, int room)
{
    int count = id == ALL_GROUPS ? MAX_GROUPS : 1;
    int code = admit(t, ROOT | USER, !ts && info && (valid(id) || id == ALL_GROUPS) && room >= count);
    for (int i = 0; !code && i < count; i++)
        info[i] = describe(t.chip, id == ALL_GROUPS ? i : id);
    return code;
}

/* The library adds each core's load to whatever *rate holds before it divides. */
int group_usage(struct target t, int id, int *rate)
{
    int code = admit(t, ROOT | USER, rate && valid(id));
    if (code)
        return code;
    if (!t.chip->groups[id].live)
        return FIRMWARE_REFUSED;
    int cores = cores_of(t.chip, id);
    if (cores)
        *rate = (*rate + cores * (int)t.chip->data.util_ai_core) / cores;
    return 0;
}

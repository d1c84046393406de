/* dcmi_get_device_info: the vNPU queries. Every byte that the driver does not fill is 0xFF. */
#include "sim.h"

enum { CHIP_INFO = 12, VNPU_MANAGEMENT = 52 };
enum { ONE_VNPU = 0, TOTAL = 1, FREE = 2, ACTIVITY = 5, SUPER_POD = 1 };

#define RESERVED_HBM_MB 4096
#define UNNAMED_CONTAINER 0xFFFFFFFFFFFFull

static int64_t memory_to_split(const struct chip *chip)
{
    return chip->data.memory_mb - (IS(F910B | FA3) ? RESERVED_HBM_MB : 0);
}

static int64_t memory_of(const struct chip *chip, int eighths)
{
    return memory_to_split(chip) * eighths / 8;
}

static void fill(struct dcmi_computing_resource *computing, struct dcmi_media_resource *media,
                 const int amounts[RESOURCES], int64_t memory_mb)
{
    computing->aic = amounts[CORES];
    computing->aiv = media->pngd = -1;
    if (IS(F910)) {
        media->vpc = media->venc = media->vdec = media->jpegd = media->jpege = -1;
        return;
    }
    computing->memory_size = memory_mb;
    computing->device_aicpu = amounts[CPUS];
    media->vpc = amounts[VPC];
    media->venc = amounts[VENC];
    media->vdec = amounts[VDEC];
    media->jpegd = amounts[JPEGD];
    media->jpege = amounts[JPEGE];
}

/* Like the next one, it overwrites all the bytes that the caller claims to have. */
static int total(const struct chip *chip, struct dcmi_soc_total_resource *out, unsigned size)
{
    int amounts[RESOURCES];
    if (size < sizeof *out)
        return INVALID;
    memset(out, 0xFF, size);
    out->vdev_num = 0;
    for (int slot = 0; slot < MAX_VNPUS; slot++)
        if (chip->vnpus[slot].serial)
            out->vdev_id[out->vdev_num++] = first_vnpu_id(chip) + slot;
    chip_totals(chip, amounts);
    fill(&out->computing, &out->media, amounts, memory_to_split(chip));
    return 0;
}

static int remaining(const struct chip *chip, struct dcmi_soc_free_resource *out, unsigned size)
{
    int amounts[RESOURCES], eighths = 8;
    if (size < sizeof *out)
        return INVALID;
    memset(out, 0xFF, size);
    for (int slot = 0; slot < MAX_VNPUS; slot++)
        if (chip->vnpus[slot].serial)
            eighths -= template_of(&chip->vnpus[slot])->eighths;
    chip_free(chip, amounts);
    fill(&out->computing, &out->media, amounts, memory_of(chip, eighths));
    return 0;
}

static int one_vnpu(struct chip *chip, struct dcmi_vdev_query_stru *query, unsigned size)
{
    const struct vnpu *vnpu = size < sizeof *query ? NULL : vnpu_by_id(chip, query->vdev_id);
    if (!vnpu)
        return INVALID;
    const struct template *template = template_of(vnpu);
    struct dcmi_vdev_query_info *info = &query->query_info;
    memset(info, 0xFF, sizeof *info);
    strcpy(info->name, template->name);
    info->vfid = vnpu - chip->vnpus + 1;
    info->is_container_used = holders_flag(query->vdev_id);
    info->container_id = info->is_container_used ? UNNAMED_CONTAINER : 0;
    info->base.vfg_id = vnpu->vgroup;
    if (!IS(F910))
        info->base.vip_mode = template->needs[CORES] > 1;
    fill(&info->computing, &info->media, template->needs, memory_of(chip, template->eighths));
    holders_drop_exited(query->vdev_id); /* a stale flag shows once */
    return 0;
}

static int activity(struct chip *chip, struct dcmi_vdev_query_stru *query)
{
    if (!IS(F310P))
        return NOT_SUPPORTED;
    const struct vnpu *vnpu = vnpu_by_id(chip, query->vdev_id);
    if (!vnpu)
        return INVALID;
    struct dcmi_computing_resource *out = &query->query_info.computing;
    bool busy = holders_flag(query->vdev_id);
    out->vdev_aicore_utilization = busy ? chip->data.util_ai_core : 0;
    out->vdev_memory_total = memory_of(chip, template_of(vnpu)->eighths) * 1024;
    out->vdev_memory_free = out->vdev_memory_total / (busy ? 2 : 1);
    return 0;
}

int device_info(struct target t, int command, unsigned subcommand, void *buffer, const unsigned *size)
{
    int code;
    if (!buffer || !size)
        return INVALID;
    if (command == VNPU_MANAGEMENT && CALLER(USER | CONTAINER))
        return NOT_PERMITTED;
    if (t.code)
        return t.code;
    if (command == CHIP_INFO && subcommand == SUPER_POD)
        return super_pod(t.chip, buffer, *size);
    if (command != VNPU_MANAGEMENT)
        return NOT_SUPPORTED;
    if ((code = kernel_admits(t.chip)))
        return code;
    switch (subcommand) {
    case ONE_VNPU: return one_vnpu(t.chip, buffer, *size);
    case TOTAL: return total(t.chip, buffer, *size);
    case FREE: return remaining(t.chip, buffer, *size);
    case ACTIVITY: return activity(t.chip, buffer);
    default: return NOT_SUPPORTED;
    }
}

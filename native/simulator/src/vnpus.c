/* Create and destroy, step by step as the driver takes them. An error does not mean that nothing happened. */
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "sim.h"

#define DEVICE_MAJOR 120 /* set aside for local use, so no real driver answers */
#define SRIOV_UNIT 0

static int library_admits(void)
{
    if (!IS(F310 | F310P | F910 | F910B | FA3))
        return NOT_SUPPORTED;
    int callers = IS(F310P) ? ~USER : IS(F910) ? ~(USER | VM) : IS(F310) ? ROOT : ROOT | PRIVILEGED;
    return CALLER(callers) ? 0 : NOT_PERMITTED;
}

int kernel_admits(const struct chip *chip)
{
    if (CALLER(CONTAINER))
        return IOCTL_FAILED;
    if (IS(F310 | F310B) || (IS(F910) && state->settings.smp) || (IS(F910B) && CALLER(VM)))
        return NOT_SUPPORTED;
    return chip->data.vm_split ? NOT_PERMITTED : 0;
}

static const char *device_path(char path[PATH_MAX], unsigned id)
{
    char name[32];
    snprintf(name, sizeof name, "/dev/vdavinci%u", id);
    return node_path(path, name);
}

/* The node takes after /dev/davinci_manager: a character device or, without the right to make one, a plain file. */
static int make_device(unsigned id)
{
    char path[PATH_MAX];
    struct stat manager;
    if (stat(node_path(path, "/dev/davinci_manager"), &manager))
        return FILE_FAILED;
    unlink(device_path(path, id));
    if (mknod(path, manager.st_mode, makedev(DEVICE_MAJOR, id)) || chmod(path, manager.st_mode & 0777))
        return FILE_FAILED;
    return chown(path, manager.st_uid, manager.st_gid) ? FILE_FAILED : 0;
}

static void switch_sriov_on(struct chip *chip)
{
    if (!IS(F910B | FA3))
        return;
    if (!chip->sriov)
        node_occupy(SRIOV_UNIT, state->settings.sriov_ms);
    chip->sriov = true;
}

static void settle_sriov(struct chip *chip)
{
    if (!vnpu_count(chip))
        chip->sriov = false;
}

static int tear_down(struct chip *chip, unsigned id)
{
    char path[PATH_MAX];
    struct vnpu *vnpu = vnpu_by_id(chip, id);
    if (!vnpu)
        return NO_DEVICE;
    holders_drop_exited(id);
    if (holders_flag(id))
        return INVALID;
    vnpu->serial = 0;
    holders_drop_orphans(id);
    unlink(device_path(path, id));
    return 0;
}

/* The idle vNPUs go even if a busy one fails the call. */
static int tear_down_all(struct chip *chip)
{
    for (int slot = 0; slot < MAX_VNPUS; slot++)
        tear_down(chip, first_vnpu_id(chip) + slot);
    return vnpu_count(chip) ? NO_DEVICE : 0;
}

static int build(struct target t, const struct dcmi_create_vdev_res_stru *request, struct dcmi_create_vdev_out *out)
{
    const struct template *template = template_accepted(t.chip, request->template_name);
    unsigned id = request->vdev_id, vgroup = request->vfg_id;
    int code;
    if (!template)
        return INVALID;
    if ((code = kernel_admits(t.chip)) || (code = allocate(t.chip, template, &id, &vgroup)))
        return code;

    unsigned slot = id - first_vnpu_id(t.chip), function = slot + 1;
    struct vnpu *vnpu = &t.chip->vnpus[slot];
    code = make_device(id);
    vnpu->vgroup = vgroup;
    strcpy(vnpu->template, template->name);
    atomic_signal_fence(memory_order_release);
    vnpu->serial = ++state->last_serial;
    if (code)
        return code; /* the vNPU stays, unsaved */

    memset(out, 0xFF, sizeof *out);
    out->vdev_id = id;
    out->vfg_id = vgroup;
    memcpy(out->reserved, &function, sizeof function);
    if (!IS(FA3) && (code = boot_file_add(t, template->name, id, vgroup)))
        tear_down(t.chip, id);
    return code;
}

int vnpu_create(struct target t, const struct dcmi_create_vdev_res_stru *request, struct dcmi_create_vdev_out *out)
{
    int code = library_admits();
    if (code)
        return code;
    if (!request || !out)
        return INVALID;
    if (t.code)
        return t.code;
    if (IS(F310) || (IS(FA3) && !state->settings.a3_vnpus))
        return NOT_SUPPORTED;
    switch_sriov_on(t.chip);
    code = build(t, request, out);
    settle_sriov(t.chip);
    return code;
}

int vnpu_destroy(struct target t, unsigned id)
{
    bool saving = false, uses_file = !IS(FA3) || state->settings.a3_destroy_edits_file;
    int code;
    if ((code = library_admits()) || (code = t.code) || (uses_file && (code = boot_file_mode(&saving))))
        return code;
    if ((code = kernel_admits(t.chip)) || (code = id == ALL_VNPUS ? tear_down_all(t.chip) : tear_down(t.chip, id)))
        return code;
    settle_sriov(t.chip);
    return saving ? boot_file_remove(t.chip, id) : 0;
}

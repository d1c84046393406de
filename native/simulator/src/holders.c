/* What the driver knows about processes: flags, claims, compute contexts and the process list. */
#include <unistd.h>

#include "sim.h"

#define MAX_LISTED 64
#define FIRST_PRIVILEGED_NAMESPACE 128
#define EACH_HOLDER(h)                                                                                                 \
    for (struct holder *h = state->holders; h < state->holders + state->holder_count; h++)                             \
        if (h->pid)

bool holders_flag(unsigned id)
{
    EACH_HOLDER(h) {
        if (h->flag && h->device == id)
            return true;
    }
    return false;
}

bool holders_compute_on(const struct chip *chip)
{
    EACH_HOLDER(h) {
        if (h->context && h->device == chip->data.phy_id)
            return true;
    }
    return false;
}

bool holders_claim(const struct chip *chip)
{
    EACH_HOLDER(h) {
        if (h->claim && !h->exited && h->device == chip->data.phy_id)
            return true;
    }
    return false;
}

void holders_drop_exited(unsigned id)
{
    EACH_HOLDER(h) {
        if (h->exited && h->device == id) {
            h->pid = 0;
            holders_publish();
        }
    }
}

/* The kernel clears the context of a process that is gone only when the vNPU goes. */
void holders_drop_orphans(unsigned id)
{
    char name[64], path[PATH_MAX];
    EACH_HOLDER(h) {
        if (h->orphaned && h->device == id) {
            snprintf(name, sizeof name, "/proc/trs_core/proc/%d-0-dev-%u", (int)h->pid, id);
            rmdir(node_path(path, name));
            h->pid = 0;
        }
    }
}

/* The claim of an exited container outlives one initialisation, but not two. */
void holders_age(void)
{
    EACH_HOLDER(h) {
        if (h->exited && ++h->inits > 1)
            holders_drop_exited(h->device);
    }
}

/* Processes on the chip's vNPUs are listed too, without saying where. */
int holders_list(const struct chip *chip, struct dcmi_proc_mem_info *list, int *count)
{
    *count = 0;
    EACH_HOLDER(h) {
        if (h->listed && h->phy_id == chip->data.phy_id && *count < MAX_LISTED)
            list[(*count)++] = (struct dcmi_proc_mem_info){h->pid, h->memory_bytes};
    }
    return 0;
}

/* One namespace: with the claimed device, or with every chip if `device` is negative. */
static void print_namespace(FILE *out, int id, int pid, int device)
{
    int count = device < 0 ? state->chip_count : 1;
    fprintf(out, "ns_id %d identify %x root_tgid %d dev_num %d namespace 00000000%08x, udev list:\n", id, pid * 0x9e37u,
            pid, count, pid * 0x9e3779b1u);
    fprintf(out, "    devid    udevid\n");
    for (int i = 0; i < count; i++)
        fprintf(out, "    %-8d %d\n", i, device < 0 ? (int)state->chips[i].data.phy_id : device);
}

/* Rewrites /proc/uda/namespace_node. Where the folder is absent or the kernel's own, nothing happens. */
void holders_publish(void)
{
    char path[PATH_MAX], draft[PATH_MAX];
    int unprivileged = 0, privileged = FIRST_PRIVILEGED_NAMESPACE;
    FILE *out = fopen(node_path(draft, "/proc/uda/.draft"), "we");
    if (!out)
        return;
    EACH_HOLDER(h) {
        if (h->claim)
            print_namespace(out, unprivileged++, h->pid, h->device);
    }
    print_namespace(out, privileged++, 1, -1);
    EACH_HOLDER(h) {
        if (h->privileged)
            print_namespace(out, privileged++, h->pid, -1);
    }
    fclose(out);
    rename(draft, node_path(path, "/proc/uda/namespace_node"));
}

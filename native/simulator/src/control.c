/* What npusim calls to act on a node by hand: as root, outside the call log and the faults. */
#include "sim.h"

static bool enter(const char *root)
{
    if (!node_attach(root))
        return false;
    node_lock();
    return true;
}

static int leave(int code)
{
    node_unlock();
    node_detach();
    return code;
}

static struct target as_root(int phy_id)
{
    session_open(state_readonly ? USER : ROOT);
    return target_by_phy_id(phy_id);
}

/* Returns the new id, or a negative code. */
int npusim_create(const char *root, int phy_id, const char *template, unsigned id, unsigned vgroup, int replaying)
{
    struct dcmi_create_vdev_res_stru request = {.vdev_id = id, .vfg_id = vgroup};
    struct dcmi_create_vdev_out out;
    if (!enter(root))
        return INNER;
    struct target t = as_root(phy_id);
    session.replaying = replaying;
    snprintf(request.template_name, sizeof request.template_name, "%s", template);
    int code = vnpu_create(t, &request, &out);
    return leave(code ? code : (int)out.vdev_id);
}

int npusim_destroy(const char *root, int phy_id, unsigned id)
{
    return enter(root) ? leave(vnpu_destroy(as_root(phy_id), id)) : INNER;
}

int npusim_share(const char *root, int card, int device)
{
    if (!enter(root))
        return INNER;
    session_open(ROOT);
    return leave(set_device_share(target_v1(card, device), true));
}

int npusim_publish(const char *root)
{
    if (!enter(root))
        return INNER;
    holders_publish();
    return leave(0);
}

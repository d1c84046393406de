/* The chip's side of a create: finds room, an id and a vGroup. It changes nothing. */
#include "sim.h"

#define VGROUPS_OF_310P 4

struct vgroup {
    int members;
    bool shared; /* two cores, time-sliced among up to two vir01 */
};

int first_vnpu_id(const struct chip *chip)
{
    return 100 + MAX_VNPUS * chip->data.phy_id;
}

int vnpu_count(const struct chip *chip)
{
    int count = 0;
    for (int slot = 0; slot < MAX_VNPUS; slot++)
        count += chip->vnpus[slot].serial != 0;
    return count;
}

struct vnpu *vnpu_by_id(struct chip *chip, unsigned id)
{
    unsigned slot = id - first_vnpu_id(chip);
    return slot < MAX_VNPUS && chip->vnpus[slot].serial ? &chip->vnpus[slot] : NULL;
}

void chip_free(const struct chip *chip, int free[RESOURCES])
{
    chip_totals(chip, free);
    for (const struct vnpu *vnpu = chip->vnpus; vnpu < chip->vnpus + MAX_VNPUS; vnpu++)
        for (int r = 0; vnpu->serial && r < RESOURCES; r++)
            free[r] -= template_of(vnpu)->needs[r];
}

static void read_vgroups(const struct chip *chip, struct vgroup groups[MAX_VNPUS])
{
    for (const struct vnpu *vnpu = chip->vnpus; vnpu < chip->vnpus + MAX_VNPUS; vnpu++)
        if (vnpu->serial) {
            groups[vnpu->vgroup].members++;
            groups[vnpu->vgroup].shared = template_of(vnpu)->needs[CORES] == 1;
        }
}

static int place_on_310p(const struct vgroup groups[], int cores, int free_cores, unsigned *vgroup)
{
    for (unsigned g = 0; g < VGROUPS_OF_310P; g++) {
        if (!groups[g].shared || groups[g].members > 1)
            continue;
        if (cores == 1 && (*vgroup == AUTOMATIC || *vgroup == g)) {
            *vgroup = g;
            return 0;
        }
        free_cores--; /* a lone vir01 pins a core that the free counter still shows */
    }
    if (free_cores < (cores == 1 ? 2 : cores))
        return INVALID;
    for (unsigned g = 0; g < VGROUPS_OF_310P; g++)
        if (!groups[g].members && (*vgroup == AUTOMATIC || *vgroup == g)) {
            *vgroup = g;
            return 0;
        }
    return INVALID;
}

int allocate(const struct chip *chip, const struct template *template, unsigned *id, unsigned *vgroup)
{
    struct vgroup groups[MAX_VNPUS] = {0};
    int free[RESOURCES];
    unsigned slot = *id == AUTOMATIC ? 0 : *id - first_vnpu_id(chip);

    while (*id == AUTOMATIC && slot < MAX_VNPUS && chip->vnpus[slot].serial)
        slot++;
    chip_free(chip, free);
    if (slot >= MAX_VNPUS || template->needs[CORES] > free[CORES])
        return INVALID;
    if (!vnpu_count(chip) && holders_compute_on(chip))
        return CHIP_BUSY;
    if (chip->vnpus[slot].serial)
        return INVALID;
    for (int r = 0; r < RESOURCES; r++)
        if (template->needs[r] > free[r])
            return INVALID;
    *id = first_vnpu_id(chip) + slot;
    if (IS(F910)) {
        *vgroup = AUTOMATIC;
        return 0;
    }
    read_vgroups(chip, groups);
    if (IS(F310P))
        return place_on_310p(groups, template->needs[CORES], free[CORES], vgroup);
    for (*vgroup = 0; groups[*vgroup].members;)
        ++*vgroup;
    return 0;
}

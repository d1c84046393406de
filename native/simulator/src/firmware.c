/* Firmware components and versions. The version queries are slow. */
#include "sim.h"

struct components {
    unsigned count;
    int types[5];
};

static struct components components(void)
{
    if (IS(F950))
        return (struct components){5, {8, 9, 11, 12, 18}};
    return IS(F910B | FA3) ? (struct components){4, {11, 12, 18, 27}} : (struct components){4, {0, 1, 2, 3}};
}

int component_count(unsigned *count)
{
    return give(count, components().count);
}

int component_list(int *list, unsigned room)
{
    struct components all = components();
    if (room < all.count)
        return INVALID;
    memcpy(list, all.types, all.count * sizeof *list);
    return 0;
}

int component_version(const struct chip *chip, int component, unsigned char *out, unsigned room)
{
    struct components all = components();
    if (CALLER(USER))
        return NOT_PERMITTED;
    for (unsigned i = 0; i < all.count; i++)
        if (all.types[i] == component) {
            ask_mcu(chip, 1);
            return give_text(out, room, 64, chip->data.firmware_version);
        }
    return NOT_SUPPORTED;
}

int mcu_version(const struct chip *chip, char *out, int room)
{
    if (!HAS_MCU || !*chip->data.mcu_version)
        return NOT_SUPPORTED;
    ask_mcu(chip, 1);
    return give_text(out, room, strlen(chip->data.mcu_version) + 1, chip->data.mcu_version);
}

int compatibility(const struct chip *chip, int *out)
{
    if (CALLER(USER))
        return NOT_PERMITTED;
    ask_mcu(chip, 1);
    return give(out, chip->data.compatibility);
}

/* What a chip is and where it sits. */
#include "sim.h"

#define HUAWEI 0x19E5
#define ELABEL_QUERIES 4
#define PUT(field, text) snprintf((char *)(field), sizeof(field), "%s", text)

enum { NDIE, VDIE, DDIE };

/* A string for a caller whose buffer must hold at least `least` bytes. */
int give_text(void *out, long room, long least, const char *text)
{
    if (!out || room < least)
        return INVALID;
    snprintf(out, room, "%s", text);
    return 0;
}

struct address pci_address(const struct chip *chip)
{
    struct address at = {0};
    sscanf(chip->data.pci_address, "%x:%x:%x.%x", &at.domain, &at.bus, &at.device, &at.function);
    return at;
}

/* The old struct is the head of the new one. An MCU answers too. */
int chip_info(struct target t, void *out, size_t size)
{
    struct dcmi_chip_info_v2 info = {"mcu", "MCU", "V100", 0, ""};
    if (!out)
        return INVALID;
    if (t.code && !t.mcu)
        return t.code;
    if (!t.mcu) {
        info = (struct dcmi_chip_info_v2){.aicore_cnt = t.chip->data.ai_cores};
        PUT(info.chip_type, t.chip->data.chip_type);
        PUT(info.chip_name, t.chip->data.chip_name);
        PUT(info.chip_ver, t.chip->data.chip_version);
        PUT(info.npu_name, t.chip->data.npu_name);
    }
    if (IS(F310)) /* leaves the count as the caller had it */
        info.aicore_cnt = ((struct dcmi_chip_info *)out)->aicore_cnt;
    memcpy(out, &info, size);
    return 0;
}

int product_type(struct target t, char *out, int room)
{
    if (!out || room < 32)
        return INVALID;
    if (t.code)
        return t.code;
    if (!IS(F310 | F310B | F310P))
        return NOT_SUPPORTED;
    ask_mcu(t.chip, 1);
    return *t.chip->data.product_type ? give_text(out, room, 32, t.chip->data.product_type) : INNER;
}

int board_info(struct target t, struct dcmi_board_info *out)
{
    if (!out)
        return INVALID;
    if (t.code && !t.mcu)
        return t.code;
    out->board_id = t.chip->data.board_id;
    out->slot_id = IS(F310 | F310P) ? t.device : t.chip->data.card_id;
    if (t.mcu) {
        ask_mcu(t.chip, 1);
        out->pcb_id = out->bom_id = 1;
        if (IS(F310P))
            out->board_id = t.device > 1 ? 0xB1 : 0xAB;
    }
    return 0;
}

static const char *or_na(const char *text)
{
    return *text ? text : "NA";
}

/* The date is never filled. */
int elabel(const struct chip *chip, struct dcmi_elabel_info *out)
{
    ask_mcu(chip, ELABEL_QUERIES);
    PUT(out->product_name, or_na(chip->data.product_name));
    PUT(out->model, or_na(chip->data.product_model));
    PUT(out->manufacturer, or_na(chip->data.manufacturer));
    PUT(out->serial_number, or_na(chip->data.serial));
    return 0;
}

int die_id(const struct chip *chip, int type, struct dcmi_die_id *out)
{
    if (type < NDIE || type > DDIE)
        return INVALID;
    if (IS(F950) ? type != DDIE : type == DDIE || (type == NDIE && IS(F910B | FA3)))
        return NOT_SUPPORTED;
    for (int i = 0; i < COUNT(out->soc_die); i++)
        out->soc_die[i] = type == NDIE ? ~chip->data.die_id[i] : chip->data.die_id[i];
    return 0;
}

int pcie_info(const struct chip *chip, struct dcmi_pcie_info_all *out)
{
    if (!*chip->data.pci_address)
        return NOT_SUPPORTED;
    struct address at = pci_address(chip);
    *out = (struct dcmi_pcie_info_all){
        HUAWEI, HUAWEI, chip->data.pci_device, chip->data.pci_subsystem, at.domain, at.bus, at.device, at.function, {0},
    };
    return 0;
}

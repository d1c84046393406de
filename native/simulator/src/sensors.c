/* Health and readings. Values are stored in the library's units, sentinels included, and handed over as they are. */
#include "sim.h"

#define HUGE_PAGE_KB 2048

enum { ECC_DDR = 0, ECC_HBM = 2 };

/* Writes a 32-bit value, signed or not. */
int give(void *out, int64_t value)
{
    if (value == UNSUPPORTED)
        return NOT_SUPPORTED;
    *(uint32_t *)out = value;
    return 0;
}

int error_codes(const struct chip *chip, int *count, unsigned *list, unsigned room)
{
    const int64_t *codes = chip->data.error_codes;
    int found = 0;
    while (found < COUNT(chip->data.error_codes) && codes[found])
        found++;
    if (!list || !room || room < (unsigned)found)
        return INVALID;
    for (int i = 0; i < found; i++)
        list[i] = codes[i];
    return give(count, found);
}

/* A buffer below 256 bytes gets the short form. */
int error_text(unsigned code, unsigned char *out, int room)
{
    char text[48];
    if (room >= 48 && room < 256)
        room = 48;
    for (int i = 0; i < MAX_ERROR_TEXTS; i++)
        if (code && state->error_texts[i].code == code)
            return give_text(out, room, 48, state->error_texts[i].text);
    snprintf(text, sizeof text, "simulated fault 0x%08X", code);
    return give_text(out, room, 48, text);
}

int card_power(const struct chip *chip, int *out)
{
    if (chip->data.card_power != UNSUPPORTED)
        ask_mcu(chip, 1);
    return give(out, chip->data.card_power);
}

int frequency(const struct chip *chip, int type, unsigned *out)
{
    switch (type) {
    case 1: return give(out, chip->data.freq_ddr);
    case 2: return give(out, chip->data.freq_control_cpu);
    case 6: return give(out, chip->data.freq_hbm);
    case 7: return give(out, chip->data.freq_ai_core);
    case 9: return give(out, chip->data.freq_ai_core_rated);
    case 12: return give(out, chip->data.freq_vector);
    default: return NOT_SUPPORTED;
    }
}

static int give_percent(unsigned *out, int64_t value)
{
    return give(out, value > 100 ? 0 : value);
}

int utilization(const struct chip *chip, int type, unsigned *out)
{
    switch (type) {
    case 1: return give_percent(out, chip->data.util_ddr);
    case 2: return give_percent(out, chip->data.util_ai_core);
    case 3: return give_percent(out, chip->data.util_ai_cpu);
    case 4: return give_percent(out, chip->data.util_control_cpu);
    case 5: return give_percent(out, chip->data.util_ddr_bandwidth);
    case 6: return give_percent(out, chip->data.util_hbm);
    case 10: return give_percent(out, chip->data.util_hbm_bandwidth);
    case 12: return give_percent(out, chip->data.util_vector);
    case 13: return give_percent(out, chip->data.util_npu);
    case 14: return give_percent(out, chip->data.util_cube);
    default: return NOT_SUPPORTED;
    }
}

static bool has_hbm(void)
{
    return IS(F910 | F910B | FA3 | F950);
}

static bool has_ddr(void)
{
    return IS(F310 | F310B | F310P | F910);
}

int hbm_info(const struct chip *chip, struct dcmi_hbm_info *out)
{
    const struct chip_data *data = &chip->data;
    if (!has_hbm())
        return NOT_SUPPORTED;
    *out = (struct dcmi_hbm_info){
        data->memory_mb, data->freq_hbm, data->memory_used_mb, data->hbm_temperature, data->util_hbm_bandwidth,
    };
    return 0;
}

/* A 910 has DDR beside its HBM; on the others DDR is the chip's memory. */
int ddr_info(const struct chip *chip, struct dcmi_get_memory_info_stru *out)
{
    const struct chip_data *data = &chip->data;
    if (!has_ddr() || (has_hbm() && data->ddr_mb == UNSUPPORTED))
        return NOT_SUPPORTED;
    int64_t size = has_hbm() ? data->ddr_mb : data->memory_mb;
    bool load_known = data->util_ddr >= 0 && data->util_ddr <= 100;
    *out = (struct dcmi_get_memory_info_stru){
        .memory_size = size,
        .memory_available = size - (!has_hbm() ? data->memory_used_mb : load_known ? size * data->util_ddr / 100 : 0),
        .freq = data->freq_ddr,
        .hugepagesize = HUGE_PAGE_KB,
        .utiliza = load_known ? data->util_ddr : 0xFFFFFFFF,
    };
    return 0;
}

int ddr_info_v2(const struct chip *chip, struct dcmi_memory_info *out)
{
    struct dcmi_get_memory_info_stru info;
    int code = ddr_info(chip, &info);
    if (!code)
        *out = (struct dcmi_memory_info){info.memory_size, info.freq, info.utiliza};
    return code;
}

int ecc_info(const struct chip *chip, int type, struct dcmi_ecc_info *out)
{
    const struct chip_data *data = &chip->data;
    if (data->ecc_enabled == UNSUPPORTED || !((type == ECC_HBM && has_hbm()) || (type == ECC_DDR && has_ddr())))
        return NOT_SUPPORTED;
    *out = (struct dcmi_ecc_info){
        data->ecc_enabled,          data->ecc_single_bit,       data->ecc_double_bit,       data->ecc_total_single_bit,
        data->ecc_total_double_bit, data->ecc_single_bit_pages, data->ecc_double_bit_pages,
    };
    return 0;
}

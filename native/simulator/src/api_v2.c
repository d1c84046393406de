/* The exported V2 functions, for the 950. */
#include "sim.h"

#define CHIP target_v2(dev_id)
#define NODE ((struct target){.code = IS(F950) ? 0 : NOT_SUPPORTED})

int dcmiv2_init(void)
{
    CALL(NO_TARGET, session_init(true), "");
}

int dcmiv2_get_dcmi_version(char *dcmi_ver, unsigned int len)
{
    GET(NODE, dcmi_ver, give_text(dcmi_ver, len, 16, state->settings.dcmi_version), "u", len);
}

int dcmiv2_get_driver_version(char *driver_ver, unsigned int len)
{
    GET(NODE, driver_ver, give_text(driver_ver, len, 64, state->settings.driver_version), "u", len);
}

int dcmiv2_get_driver_health(unsigned int *health)
{
    GET(NODE, health, give(health, state->settings.driver_health), "");
}

int dcmiv2_get_all_device_count(int *count)
{
    GET(NODE, count, CALLER(PRIVILEGED | CONTAINER) ? NOT_PERMITTED : give(count, state->chip_count), "");
}

int dcmiv2_get_device_list(int *device_list, int *device_cnt, int list_len)
{
    CALL(NO_TARGET, session_devices(device_list, device_cnt, list_len), "i", list_len);
}

int dcmiv2_get_chip_phy_id_by_dev_id(int dev_id, unsigned int *phyid)
{
    GET(CHIP, phyid, give(phyid, t.chip->data.phy_id), "i", dev_id);
}

int dcmiv2_get_device_chip_info(int dev_id, struct dcmi_chip_info_v2 *out)
{
    CALL(CHIP, chip_info(t, out, sizeof *out), "i", dev_id);
}

int dcmiv2_get_device_board_info(int dev_id, struct dcmi_board_info *out)
{
    CALL(CHIP, board_info(t, out), "i", dev_id);
}

int dcmiv2_get_device_elabel_info(int dev_id, struct dcmi_elabel_info *elabel_info)
{
    GET(CHIP, elabel_info, elabel(t.chip, elabel_info), "i", dev_id);
}

int dcmiv2_get_device_die_id(int dev_id, int input_type, struct dcmi_die_id *out)
{
    GET(CHIP, out, die_id(t.chip, input_type, out), "ii", dev_id, input_type);
}

int dcmiv2_get_device_pcie_info(int dev_id, struct dcmi_pcie_info_all *out)
{
    GET(CHIP, out, pcie_info(t.chip, out), "i", dev_id);
}

int dcmiv2_get_device_component_cnt(int dev_id, unsigned int *count)
{
    GET(CHIP, count, component_count(count), "i", dev_id);
}

int dcmiv2_get_device_component_list(int dev_id, int *component_table, unsigned int room)
{
    GET(CHIP, component_table, component_list(component_table, room), "iu", dev_id, room);
}

int dcmiv2_get_device_component_static_version(int dev_id, int component_type, unsigned char *version_str,
                                               unsigned int len)
{
    GET(CHIP, version_str, component_version(t.chip, component_type, version_str, len), "iiu", dev_id, component_type,
        len);
}

int dcmiv2_get_device_compatibility(int dev_id, int *out)
{
    GET(CHIP, out, compatibility(t.chip, out), "i", dev_id);
}

int dcmiv2_get_device_health(int dev_id, unsigned int *health)
{
    GET(CHIP, health, give(health, t.chip->data.health), "i", dev_id);
}

int dcmiv2_get_device_error_code_list(int dev_id, int *error_count, unsigned int *error_code_list,
                                      unsigned int list_len)
{
    GET(CHIP, error_count, error_codes(t.chip, error_count, error_code_list, list_len), "iu", dev_id, list_len);
}

int dcmiv2_get_device_error_info(int dev_id, unsigned int error_code, unsigned char *error_info, int buf_size)
{
    GET(CHIP, error_info, error_text(error_code, error_info, buf_size), "iui", dev_id, error_code, buf_size);
}

int dcmiv2_get_device_temperature(int dev_id, int *temperature)
{
    GET(CHIP, temperature, give(temperature, t.chip->data.temperature), "i", dev_id);
}

int dcmiv2_get_device_power_info(int dev_id, int *power)
{
    GET(CHIP, power, give(power, t.chip->data.power), "i", dev_id);
}

int dcmiv2_get_device_voltage(int dev_id, unsigned int *voltage)
{
    GET(CHIP, voltage, give(voltage, t.chip->data.voltage), "i", dev_id);
}

int dcmiv2_get_device_frequency(int dev_id, int input_type, unsigned int *out)
{
    GET(CHIP, out, frequency(t.chip, input_type, out), "ii", dev_id, input_type);
}

int dcmiv2_get_device_utilization_rate(int dev_id, int input_type, unsigned int *out)
{
    GET(CHIP, out, utilization(t.chip, input_type, out), "ii", dev_id, input_type);
}

int dcmiv2_get_device_hbm_info(int dev_id, struct dcmi_hbm_info *out)
{
    GET(CHIP, out, hbm_info(t.chip, out), "i", dev_id);
}

int dcmiv2_get_device_ecc_info(int dev_id, int input_type, struct dcmi_ecc_info *out)
{
    GET(CHIP, out, ecc_info(t.chip, input_type, out), "ii", dev_id, input_type);
}

int dcmiv2_get_device_proc_mem_info(int dev_id, struct dcmi_proc_mem_info *proc_info, int *proc_num)
{
    GET(CHIP, proc_info && proc_num, holders_list(t.chip, proc_info, proc_num), "i", dev_id);
}

int dcmiv2_get_device_network_health(int dev_id, int *result)
{
    GET(CHIP, result, give(result, t.chip->data.network_health), "i", dev_id);
}

int dcmiv2_get_topo_info_by_device_id(int dev_id1, int dev_id2, int *topo_type)
{
    GET(target_v2(dev_id1), topo_type, topology(t.chip, target_v2(dev_id2), topo_type), "ii", dev_id1, dev_id2);
}

int dcmiv2_get_device_share_enable(int dev_id, unsigned int *enable_flag)
{
    GET(CHIP, enable_flag, give(enable_flag, t.chip->data.device_share), "i", dev_id);
}

int dcmiv2_set_device_share_enable(int dev_id, unsigned int enable_flag)
{
    CALL(CHIP, set_device_share(t, enable_flag), "iu", dev_id, enable_flag);
}

int dcmiv2_get_device_share_config_recover_mode(unsigned int *enable_flag)
{
    CALL(NO_TARGET, get_switch_recovery(&share_file, enable_flag), "");
}

int dcmiv2_set_device_share_config_recover_mode(unsigned int enable_flag)
{
    CALL(NO_TARGET, set_switch_recovery(&share_file, enable_flag), "u", enable_flag);
}

int dcmiv2_get_device_info(int dev_id, int main_cmd, unsigned int sub_cmd, void *buf, unsigned int *size)
{
    CALL(CHIP, session.ready ? device_info(t, main_cmd, sub_cmd, buf, size) : INVALID, "iiu", dev_id, main_cmd,
         sub_cmd);
}

/* The exported V1 functions, for every family but the 950. */
#include "sim.h"

#define CHIP target_v1(card_id, device_id)
#define CARD target_v1(card_id, 0)
#define NODE ((struct target){.code = IS(F950) ? NOT_SUPPORTED : 0})

int dcmi_init(void)
{
    CALL(NO_TARGET, session_init(false), "");
}

int dcmi_get_dcmi_version(char *dcmi_ver, unsigned int len)
{
    GET(NODE, dcmi_ver, give_text(dcmi_ver, len, 16, state->settings.dcmi_version), "u", len);
}

int dcmi_get_driver_version(char *driver_ver, unsigned int len)
{
    GET(NODE, driver_ver, give_text(driver_ver, len, 64, state->settings.driver_version), "u", len);
}

int dcmi_get_driver_health(unsigned int *health)
{
    GET(NODE, health, give(health, state->settings.driver_health), "");
}

int dcmi_get_all_device_count(int *count)
{
    GET(NODE, count, CALLER(PRIVILEGED | CONTAINER) ? NOT_PERMITTED : give(count, chips_on_bus()), "");
}

int dcmi_get_card_list(int *card_num, int *card_list, int list_len)
{
    CALL(NO_TARGET, session_cards(card_num, card_list, list_len), "i", list_len);
}

int dcmi_get_device_num_in_card(int card_id, int *device_num)
{
    CALL(CARD, session_chips_in_card(card_id, device_num), "i", card_id);
}

int dcmi_get_device_logic_id(int *out, int card_id, int device_id)
{
    CALL(CHIP, !session.ready ? NOT_READY : !out ? INVALID : t.code ? t.code : give(out, t.chip->data.logic_id), "ii",
         card_id, device_id);
}

int dcmi_get_device_phyid_from_logicid(unsigned int logicid, unsigned int *phyid)
{
    GET(target_by_logic_id(logicid), phyid, IS(F950) ? NOT_SUPPORTED : give(phyid, t.chip->data.phy_id), "u", logicid);
}

int dcmi_get_device_chip_info(int card_id, int device_id, struct dcmi_chip_info *out)
{
    CALL(CHIP, chip_info(t, out, sizeof *out), "ii", card_id, device_id);
}

int dcmi_get_device_chip_info_v2(int card_id, int device_id, struct dcmi_chip_info_v2 *out)
{
    CALL(CHIP, chip_info(t, out, sizeof *out), "ii", card_id, device_id);
}

int dcmi_get_product_type(int card_id, int device_id, char *product_type_str, int buf_size)
{
    CALL(CHIP, product_type(t, product_type_str, buf_size), "iii", card_id, device_id, buf_size);
}

int dcmi_get_device_board_info(int card_id, int device_id, struct dcmi_board_info *out)
{
    CALL(CHIP, board_info(t, out), "ii", card_id, device_id);
}

int dcmi_get_device_elabel_info(int card_id, int device_id, struct dcmi_elabel_info *elabel_info)
{
    GET(CHIP, elabel_info, elabel(t.chip, elabel_info), "ii", card_id, device_id);
}

int dcmi_get_card_elabel_v2(int card_id, struct dcmi_elabel_info *elabel_info)
{
    GET(CARD, elabel_info, elabel(t.chip, elabel_info), "i", card_id);
}

int dcmi_get_device_die_v2(int card_id, int device_id, int input_type, struct dcmi_die_id *out)
{
    GET(CHIP, out, die_id(t.chip, input_type, out), "iii", card_id, device_id, input_type);
}

int dcmi_get_device_pcie_info_v2(int card_id, int device_id, struct dcmi_pcie_info_all *out)
{
    GET(CHIP, out, pcie_info(t.chip, out), "ii", card_id, device_id);
}

int dcmi_get_device_component_count(int card_id, int device_id, unsigned int *count)
{
    GET(CHIP, count, component_count(count), "ii", card_id, device_id);
}

int dcmi_get_device_component_list(int card_id, int device_id, int *component_table, unsigned int room)
{
    GET(CHIP, component_table, component_list(component_table, room), "iiu", card_id, device_id, room);
}

int dcmi_get_device_component_static_version(int card_id, int device_id, int component_type, unsigned char *version_str,
                                             unsigned int len)
{
    GET(CHIP, version_str, component_version(t.chip, component_type, version_str, len), "iiiu", card_id, device_id,
        component_type, len);
}

int dcmi_get_mcu_version(int card_id, char *version, int len)
{
    GET(CARD, version, mcu_version(t.chip, version, len), "ii", card_id, len);
}

int dcmi_get_device_compatibility(int card_id, int device_id, int *out)
{
    GET(CHIP, out, compatibility(t.chip, out), "ii", card_id, device_id);
}

int dcmi_get_device_health(int card_id, int device_id, unsigned int *health)
{
    GET(CHIP, health, give(health, t.chip->data.health), "ii", card_id, device_id);
}

int dcmi_get_device_errorcode_v2(int card_id, int device_id, int *error_count, unsigned int *error_code_list,
                                 unsigned int list_len)
{
    GET(CHIP, error_count, error_codes(t.chip, error_count, error_code_list, list_len), "iiu", card_id, device_id,
        list_len);
}

int dcmi_get_device_errorcode_string(int card_id, int device_id, unsigned int error_code, unsigned char *error_info,
                                     int buf_size)
{
    GET(CHIP, error_info, error_text(error_code, error_info, buf_size), "iiui", card_id, device_id, error_code,
        buf_size);
}

int dcmi_get_device_temperature(int card_id, int device_id, int *temperature)
{
    GET(CHIP, temperature, give(temperature, t.chip->data.temperature), "ii", card_id, device_id);
}

int dcmi_get_device_power_info(int card_id, int device_id, int *power)
{
    GET(CHIP, power, give(power, t.chip->data.power), "ii", card_id, device_id);
}

int dcmi_mcu_get_power_info(int card_id, int *power)
{
    GET(CARD, power, card_power(t.chip, power), "i", card_id);
}

int dcmi_get_device_voltage(int card_id, int device_id, unsigned int *voltage)
{
    GET(CHIP, voltage, give(voltage, t.chip->data.voltage), "ii", card_id, device_id);
}

int dcmi_get_device_frequency(int card_id, int device_id, int input_type, unsigned int *out)
{
    GET(CHIP, out, frequency(t.chip, input_type, out), "iii", card_id, device_id, input_type);
}

int dcmi_get_device_utilization_rate(int card_id, int device_id, int input_type, unsigned int *out)
{
    GET(CHIP, out, utilization(t.chip, input_type, out), "iii", card_id, device_id, input_type);
}

int dcmi_get_device_hbm_info(int card_id, int device_id, struct dcmi_hbm_info *out)
{
    GET(CHIP, out, hbm_info(t.chip, out), "ii", card_id, device_id);
}

int dcmi_get_device_memory_info_v2(int card_id, int device_id, struct dcmi_memory_info *memory_info)
{
    GET(CHIP, memory_info, ddr_info_v2(t.chip, memory_info), "ii", card_id, device_id);
}

int dcmi_get_device_memory_info_v3(int card_id, int device_id, struct dcmi_get_memory_info_stru *memory_info)
{
    GET(CHIP, memory_info, ddr_info(t.chip, memory_info), "ii", card_id, device_id);
}

int dcmi_get_device_ecc_info(int card_id, int device_id, int input_type, struct dcmi_ecc_info *out)
{
    GET(CHIP, out, ecc_info(t.chip, input_type, out), "iii", card_id, device_id, input_type);
}

int dcmi_get_device_resource_info(int card_id, int device_id, struct dcmi_proc_mem_info *proc_info, int *proc_num)
{
    GET(CHIP, proc_info && proc_num, holders_list(t.chip, proc_info, proc_num), "ii", card_id, device_id);
}

int dcmi_get_npu_work_mode(int card_id, unsigned char *work_mode)
{
    GET(CARD, work_mode, get_work_mode(work_mode), "i", card_id);
}

int dcmi_get_device_ip(int card_id, int device_id, int input_type, int port_id, struct dcmi_ip_addr *ip,
                       struct dcmi_ip_addr *mask)
{
    GET(CHIP, ip, device_ip(t.chip, input_type, port_id, ip, mask), "iiii", card_id, device_id, input_type, port_id);
}

int dcmi_get_device_network_health(int card_id, int device_id, int *result)
{
    GET(CHIP, result, give(result, t.chip->data.network_health), "ii", card_id, device_id);
}

int dcmi_get_topo_info_by_device_id(int card_id1, int device_id1, int card_id2, int device_id2, int *topo_type)
{
    GET(target_v1(card_id1, device_id1), topo_type, topology(t.chip, target_v1(card_id2, device_id2), topo_type),
        "iiii", card_id1, device_id1, card_id2, device_id2);
}

int dcmi_get_device_share_enable(int card_id, int device_id, int *enable_flag)
{
    GET(CHIP, enable_flag, give(enable_flag, t.chip->data.device_share), "ii", card_id, device_id);
}

int dcmi_set_device_share_enable(int card_id, int device_id, int enable_flag)
{
    CALL(CHIP, set_device_share(t, enable_flag), "iii", card_id, device_id, enable_flag);
}

int dcmi_get_multi_die_policy(int *policy)
{
    GET(NODE, policy, IS(FA3) ? give(policy, state->settings.multi_die_policy) : NOT_SUPPORTED, "");
}

int dcmi_set_multi_die_policy(int policy)
{
    CALL(NO_TARGET, set_die_policy(policy), "i", policy);
}

int dcmi_get_device_share_config_recover_mode(unsigned int *enable_flag)
{
    CALL(NO_TARGET, get_switch_recovery(&share_file, enable_flag), "");
}

int dcmi_set_device_share_config_recover_mode(unsigned int enable_flag)
{
    CALL(NO_TARGET, set_switch_recovery(&share_file, enable_flag), "u", enable_flag);
}

int dcmi_get_multi_die_policy_config_recover_mode(unsigned int *enable_flag)
{
    CALL(NO_TARGET, get_switch_recovery(&policy_file, enable_flag), "");
}

int dcmi_set_multi_die_policy_config_recover_mode(unsigned int enable_flag)
{
    CALL(NO_TARGET, set_switch_recovery(&policy_file, enable_flag), "u", enable_flag);
}

int dcmi_get_device_info(int card_id, int device_id, int main_cmd, unsigned int sub_cmd, void *buf, unsigned int *size)
{
    CALL(CHIP, device_info(t, main_cmd, sub_cmd, buf, size), "iiiu", card_id, device_id, main_cmd, sub_cmd);
}

int dcmi_create_vdevice(int card_id, int device_id, struct dcmi_create_vdev_res_stru *vdev,
                        struct dcmi_create_vdev_out *out)
{
    const struct dcmi_create_vdev_res_stru seen = vdev ? *vdev : (struct dcmi_create_vdev_res_stru){0};
    CALL(CHIP, vnpu_create(t, vdev, out), "iisuu", card_id, device_id, seen.template_name, seen.vdev_id, seen.vfg_id);
}

int dcmi_set_destroy_vdevice(int card_id, int device_id, unsigned int vdevid)
{
    CALL(CHIP, vnpu_destroy(t, vdevid), "iiu", card_id, device_id, vdevid);
}

int dcmi_get_vdevice_mode(int *mode)
{
    CALL(NO_TARGET, get_vdevice_mode(mode), "");
}

int dcmi_set_vnpu_config_recover_mode(unsigned int mode)
{
    CALL(NO_TARGET, set_recover_mode(mode), "u", mode);
}

int dcmi_get_vnpu_config_recover_mode(unsigned int *mode)
{
    CALL(NO_TARGET, get_recover_mode(mode), "");
}

int dcmi_create_capability_group(int card_id, int device_id, int ts_id, struct dcmi_capability_group_info *info)
{
    const struct dcmi_capability_group_info seen = info ? *info : (struct dcmi_capability_group_info){0};
    CALL(CHIP, group_create(t, ts_id, info), "iiiuuu", card_id, device_id, ts_id, seen.group_id, seen.aicore_number,
         seen.extend_attribute);
}

int dcmi_delete_capability_group(int card_id, int device_id, int ts_id, int group_id)
{
    CALL(CHIP, group_delete(t, ts_id, group_id), "iiii", card_id, device_id, ts_id, group_id);
}

int dcmi_get_capability_group_info(int card_id, int device_id, int ts_id, int group_id,
                                   struct dcmi_capability_group_info *info, int group_count)
{
    CALL(CHIP, group_info(t, ts_id, group_id, info, group_count), "iiiii", card_id, device_id, ts_id, group_id,
         group_count);
}

int dcmi_get_capability_group_aicore_usage(int card_id, int device_id, int group_id, int *rate)
{
    CALL(CHIP, group_usage(t, group_id, rate), "iii", card_id, device_id, group_id);
}

/* The chip's RoCE port, its links to other chips and its place in a super pod. */
#include <arpa/inet.h>

#include "sim.h"

enum { ROCE_PORT = 1, IPV4 = 0 };
enum { SELF = 0, SYS = 1, PHB = 2, HCCS = 3, SIO = 6, HCCS_SWITCH = 7, UB = 8, UNKNOWN_LINK = 9 };

/* ip->ip_type is an input. */
int device_ip(const struct chip *chip, int port_type, int port, struct dcmi_ip_addr *ip, struct dcmi_ip_addr *mask)
{
    if (!mask || port)
        return INVALID;
    if (IS(F310B) || (IS(F910B) && (chip->data.board_id == 0x28 || chip->data.board_id == 0x29)))
        return NOT_SUPPORTED;
    if (port_type != ROCE_PORT || ip->ip_type != IPV4 || inet_pton(AF_INET, chip->data.ip, ip->u_addr) != 1)
        return NOT_CONFIGURED;
    mask->ip_type = IPV4;
    inet_pton(AF_INET, chip->data.netmask, mask->u_addr);
    return 0;
}

int topology(const struct chip *chip, struct target other, int *out)
{
    if (!IS(F910B | FA3 | F950))
        return NOT_SUPPORTED;
    if (other.code) /* a query that fails in the driver still returns 0 */
        return other.code == SEND_FAILED ? give(out, UNKNOWN_LINK) : other.code;
    if (chip == other.chip)
        return give(out, SELF);
    if (IS(FA3))
        return give(out, chip->data.card_id == other.chip->data.card_id ? SIO : HCCS_SWITCH);
    if (board_is_card(chip))
        return give(out, chip->data.numa_node == other.chip->data.numa_node ? PHB : SYS);
    return give(out, IS(F950) ? UB : HCCS);
}

int super_pod(const struct chip *chip, struct dcmi_spod_info *out, unsigned size)
{
    const struct chip_data *data = &chip->data;
    if (data->sdid == UNSUPPORTED)
        return NOT_SUPPORTED;
    if (size < sizeof *out)
        return INVALID;
    *out = (struct dcmi_spod_info){
        data->sdid, data->super_pod_size, data->super_pod_id, data->server_index, data->chassis_id, 0, {0},
    };
    return 0;
}

pantile_unit_test(front_messages messages.c)
pantile_unit_test(front_host_agreement host_agreement.c)
pantile_unit_test(front_limits limits.c)

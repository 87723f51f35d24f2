faultwake_layer(cfi)
set_target_properties(fwk_cfi PROPERTIES POSITION_INDEPENDENT_CODE ON)  # for the SDK
faultwake_fuzzer(call_frames cfi)

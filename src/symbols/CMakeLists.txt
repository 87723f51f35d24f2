faultwake_layer(symbols USES base stack)
faultwake_fuzzer(symbol_text symbols)
faultwake_fuzzer(symbol_index symbols)

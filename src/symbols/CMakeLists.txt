faultwake_layer(symbols USES base stack)

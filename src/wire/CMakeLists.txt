faultwake_layer(wire USES base stack)

faultwake_layer(locate USES base stack symbols)

faultwake_layer(snapshot USES base stack wire)

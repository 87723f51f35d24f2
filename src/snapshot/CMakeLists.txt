faultwake_layer(snapshot USES base stack cfi wire)

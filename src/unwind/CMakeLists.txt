faultwake_layer(unwind USES base stack cfi snapshot symbols locate)

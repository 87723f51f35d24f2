faultwake_layer(unwind USES base stack cfi snapshot symbols debuginfo locate)

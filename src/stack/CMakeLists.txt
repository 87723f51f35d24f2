faultwake_static_library(sodium)
faultwake_layer(stack USES base LINKS static::sodium)

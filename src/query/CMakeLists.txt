faultwake_static_library(re2)
faultwake_layer(query USES base stack LINKS static::re2)
faultwake_fuzzer(search query)

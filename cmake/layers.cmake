# The folders of src/, in order. A folder may use only those before it.
set(FAULTWAKE_LAYERS
  base stack cfi wire snapshot symbols debuginfo locate unwind report signature
  profile trace query store service http cli)

# The SDK is linked into users' programs, so it stops at this layer.
set(FAULTWAKE_LAST_SDK_LAYER wire)

; error: 'chosen' is an ifunc, which is not supported
@chosen = ifunc void (), ptr @resolve

define ptr @resolve() {
  ret ptr null
}
